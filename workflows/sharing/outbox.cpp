#include "workflows/sharing/outbox.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/purge.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_files.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/privacy.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kWaiting = ".json";
constexpr std::string_view kRefused = ".refused";
constexpr std::string_view kRetracted = ".retracted";

fs::path all_outboxes(const fs::path& folder) { return folder / "outbox"; }

std::set<fs::path> files_below(const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (!entry.is_directory(absent)) {
      files.insert(entry.path());
    }
  }
  return files;
}

std::set<fs::path> waiting_files(const fs::path& folder) {
  std::set<fs::path> files = files_below(folder);
  std::erase_if(files, [](const fs::path& file) { return file.extension() != kWaiting; });
  return files;
}

// A file is named ID.HASH.json, so that two runs which claim one id do not replace each other.
std::string id_of(const fs::path& file) { return std::string(text_before(file.filename().string(), '.')); }

fs::path set_aside(const fs::path& file, std::string_view extension) {
  fs::path aside = fs::path(file).replace_extension(extension);
  std::error_code gone;
  fs::rename(file, aside, gone);
  return aside;
}

void refuse(const fs::path& file, std::string_view reason, Delivery& delivery) {
  delivery.refused[id_of(file)] = formatted("{} (it is now {})", reason, set_aside(file, kRefused).string());
}

std::string upload_body(Run run) {
  scrub(run);
  return dump_run_document(std::move(run), Json::object());
}

// Reading scrubs the run, which an earlier version may have left here with paths and secrets in it.
std::optional<std::string> read_body(const fs::path& file, Delivery& delivery) {
  try {
    std::vector<Run> runs = parse_runs_document(read_file(file, kMostUploadBytes));
    if (runs.size() != 1) {
      throw InputError("it does not hold one run");
    }
    return upload_body(std::move(runs.front()));
  } catch (const InputError& error) {
    if (fs::exists(file)) {  // Or another process has just sent it.
      refuse(file, error.what(), delivery);
    }
    return std::nullopt;
  }
}

bool is_fault_of_the_run(const HttpError& error) {
  return error.status == kBadRequest || error.status == kConflict || error.status == kContentTooLarge;
}

// Throws if the fault is not this run's.
void send_file(Client& client, const fs::path& file, Delivery& delivery) {
  const std::optional<std::string> body = read_body(file, delivery);
  if (!body) {
    return;
  }
  const std::string id = id_of(file);
  try {
    const Json reply = client.post("/api/v1/runs", *body);
    // Anything at a wrong address may answer 200.
    if (!reply.is_object() || reply.value("runs", Json()) != Json::array({id})) {
      throw std::runtime_error(client.url() + " did not acknowledge the run: is it a vkvet server?");
    }
    if (!reply.value("purged", Json()).empty()) {
      delivery.purged.push_back(id);
    } else if (reply.at("stored") == 0) {
      delivery.known.push_back(id);
    } else {
      delivery.stored.push_back(id);
    }
    fs::remove(file);
  } catch (const HttpError& error) {
    if (!is_fault_of_the_run(error)) {
      throw;
    }
    refuse(file, error.what(), delivery);
  }
}

// The history decides, however the run came to be in the outbox, and whichever came first.
void withdraw_retracted(const fs::path& folder, const fs::path& outbox, Delivery& delivery) {
  if (!History::exists(folder)) {
    return;
  }
  History history(folder);
  const Transaction db = history.read();
  for (const fs::path& file : waiting_files(outbox)) {
    const std::string id = id_of(file);
    if (is_purged(db, id)) {
      fs::remove(file);
      delivery.retracted.push_back(id);
    } else if (is_retracted(db, id)) {
      set_aside(file, kRetracted);
      delivery.retracted.push_back(id);
    }
  }
}

}  // namespace

Delivery deliver(Client& client, const fs::path& folder, std::span<const Run> runs) {
  const fs::path outbox = all_outboxes(folder) / content_hash(client.url());
  std::ranges::for_each(runs, validate_run);
  for (const Run& run : runs) {
    const std::string body = upload_body(run);
    fs::create_directories(outbox);
    write_file(outbox / concat(run.id, ".", content_hash(body), kWaiting), body);
  }
  Delivery delivery;
  try {
    withdraw_retracted(folder, outbox, delivery);
    for (const fs::path& file : waiting_files(outbox)) {
      send_file(client, file, delivery);
    }
  } catch (const std::exception& error) {
    delivery.why_kept = error.what();
    delivery.server_away = dynamic_cast<const ServerAway*>(&error) != nullptr;
    std::ranges::transform(waiting_files(outbox), std::back_inserter(delivery.kept), id_of);
  }
  return delivery;
}

std::optional<std::string> find_in_outbox(const fs::path& folder, std::string_view prefix) {
  std::set<std::string> ids;
  for (const fs::path& file : waiting_files(all_outboxes(folder))) {
    std::string id = id_of(file);
    if (id == prefix) {
      return id;
    }
    if (!prefix.empty() && id.starts_with(prefix)) {
      ids.insert(id);
    }
  }
  if (ids.size() > 1) {
    throw InputError(formatted("several ids in the outbox start with '{}': {}", prefix, join(ids)));
  }
  return ids.empty() ? std::nullopt : std::optional(*ids.begin());
}

void withdraw_from_outbox(const fs::path& folder, std::string_view id) {
  for (const fs::path& file : waiting_files(all_outboxes(folder))) {
    if (id_of(file) == id) {
      fs::rename(file, fs::path(file).replace_extension(kRetracted));
    }
  }
}

void erase_from_outbox(const fs::path& folder, std::string_view id) {
  for (const fs::path& file : files_below(all_outboxes(folder))) {
    if (id_of(file) == id) {
      fs::remove(file);
    }
  }
}

std::string describe(const Delivery& delivery) {
  std::string text;
  for (const auto& [title, ids] : {std::pair{"Uploaded", &delivery.stored},
                                   {"Already on the server", &delivery.known},
                                   {"Purged from the server, and not stored again", &delivery.purged},
                                   {"Retracted on this machine, and not sent", &delivery.retracted}}) {
    text += ids->empty() ? "" : formatted("{}: {}\n", title, join(*ids));
  }
  for (const auto& [id, reason] : delivery.refused) {
    text += formatted("Refused: {}: {}\n", id, printable(reason));
  }
  if (!delivery.kept.empty()) {
    text += formatted("Kept for the next upload: {}: {}\n", join(delivery.kept), printable(delivery.why_kept));
  }
  return text.empty() ? "Nothing was waiting to be sent.\n" : text;
}

void to_json(Json& json, const Delivery& delivery) {
  json = {{"stored", delivery.stored},
          {"known", delivery.known},
          {"purged", delivery.purged},
          {"retracted", delivery.retracted},
          {"refused", delivery.refused},
          {"kept", delivery.kept},
          {"why_kept", delivery.kept.empty() ? Json() : Json(delivery.why_kept)}};
}

}  // namespace vkvet
