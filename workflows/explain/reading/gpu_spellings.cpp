#include "workflows/explain/reading/gpu_spellings.hpp"

#include "base/core/flattened.hpp"
#include "base/core/strings.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kIntegrated = "integrated";

// A ~ stands for what may come between two words of a name: a trademark sign, and a space or a hyphen.
Pattern words(std::string_view expression) {
  const std::string spelled_out = join(split(expression, '~'), R"((?: ?(?:\((?:tm|r)\)|®|™| tm\b))?[ -]{0,2})");
  return Pattern(concat(R"((?i)(?<![a-z\d])(?:)", spelled_out, R"()(?![a-z\d]|\.\d))"));
}

std::vector<GpuSpelling> amd_products() {
  return {
      {words(R"((?:rx~(?!80[456]0s|\d000)|radeon~(?=[5679]\d[05]0(?!m)))(\d{3,4}[ms]?)(?:~(xtx|xt|gre|2048sp))?)"),
       "AMD Radeon RX"},
      {words(R"(amd ([5679]\d[05]0)(?= gpu| graphics| card))"), "AMD Radeon RX"},
      {words(R"(amd (6[4-9][05]0|90[67]0)(?! ?xt))"), "AMD Radeon RX"},  // No CPU has these numbers without a letter.
      {words(R"((?<!ryzen . )([5679]\d[05-7]0)~(xtx|xt|gre))"), "AMD Radeon RX"},
      {words(R"((?|(?:radeon|amd|i?gpu:?)~([678]\d0m)|(7[468]0m|680m|8[689]0m|80[456]0s)(?<!gtx ....|gt ....)))"),
       "AMD Radeon", kIntegrated},
      {words(R"((r9[67]00))"), "AMD Radeon AI PRO"},
      {words(
           R"((?|pro~([wv]\d{3,4}x?|5\d00(?:m|~xt)?|[45][5-8][05]x?|wx~\d{4}|vii|vega~(?:ii|\d\d))|(w[5-7]\d00x?|v620|wx~\d{4})))"),
       "AMD Radeon Pro"},
      {words(
           R"((?|radeon~(vii|r[579] ?m\d{3}x?|r[579] [234]\d\dx?|hd~\d{4}[dgm]?|5[2-5]0x?)|(r[79]~(?:m?[234]\d[05]x?|fury|nano))))"),
       "AMD Radeon"},
      {words(R"((?<!pro )vega~(56|64))"), "AMD Radeon RX Vega"},
      {words(R"(vega~([3678]|1[01]))"), "AMD Radeon Vega", kIntegrated},
      {words(R"(mi~(25|50|60|100|2[15]0)s?)"), "AMD Instinct MI+"},
      {words(R"(firepro~([wsd]\d{3,4}))"), "AMD FirePro"},
      {words("bc~250"), "AMD BC-250", kIntegrated},
      {words("steam~deck"), "AMD Custom GPU 0405 (Steam Deck)", kIntegrated},
  };
}

std::vector<GpuSpelling> intel_products() {
  return {
      {words("(?|(?:arc|intel)~(?:graphics |pro )?(1[34]0[vt])|(1[34]0[vt])(?= i?gpu)|(b3[79]0))"), "Intel Arc",
       kIntegrated},
      {words(R"((?|(?:arc|intel)~([ab][3-7]\d0m?)|(a3[18]0|a580|a7[57]0m?|b5[78]0)))"), "Intel Arc"},
      {words("(?:arc|intel|pro)~(?:pro )?([ab][3-7][05]m?)"), "Intel Arc Pro"},
      {words("arc~(3[18]0|7[57]0)"), "Intel Arc A+"},
      {words("iris~xe|xe graphics"), "Intel Iris Xe Graphics", kIntegrated},
      {words(R"(iris~(?:graphics )?(\d{3}))"), "Intel Iris Graphics", kIntegrated},
      {words(R"(iris~plus(?:~(?:graphics )?(\d{3}))?)"), "Intel Iris Plus Graphics", kIntegrated},
      {words(R"((?|(?:intel~)?uhd~(?:graphics )?(p?\d{3})|uhd graphics|intel~uhd))"), "Intel UHD Graphics",
       kIntegrated},
      {words(R"((?|(?:hd graphics|intel~hd)~(p?\d{3,4})|(?<!radeon )hd~(4[046]00|[56][23]0)))"), "Intel HD Graphics",
       kIntegrated},
  };
}

std::vector<GpuSpelling> nvidia_products() {
  const std::string suffixes = "(?:~(ti))?(?:~(super))?(?:~(laptop|mobile))?";
  const std::string named = R"((?:nvidia|ge~force|(?:hardware|gpus?)[:*\s]{1,6}(?:\d ?x ?)?)~)";
  return {
      {words(concat("(?:[rg]tx~|", named, ")([2-5]0[5-9]0)s?", suffixes)), "NVIDIA GeForce RTX"},
      {words(concat("(?:[rg]tx~|", named, ")(10[5-8]0|16[356]0|9[5-8]0m?(?!x))s?", suffixes)), "NVIDIA GeForce GTX"},
      {words(R"((?<![rg]tx.)([2-5]0[5-9]0)~(ti|super))"), "NVIDIA GeForce RTX"},
      {words(R"((?<![rg]tx.)(10[5-8]0|16[56]0)~(ti|super))"), "NVIDIA GeForce GTX"},
      {words(R"((gtx|gt)~([4-8]\d[05]m?|1030)(?:~(ti))?)"), "NVIDIA GeForce"},
      {words(R"(rtx~(?|pro~(\d{4})|(\d{4})~(?:pro|blackwell))(?:~(blackwell))?)"), "NVIDIA RTX PRO"},
      {words(R"(rtx~(a\d{3,4}|[2-68][05]00(?!~(?:pro|blackwell))(?:~ada)?))"), "NVIDIA RTX"},
      {words(
           R"((?|nvidia~([ahl]\d{1,4}[gs]?|[tp]\d{1,4}|v100|gb10)|(?<!tesla )([ahv]100|h200|a[456]000|p10[246]-100|cmp~\d\d0?hx)))"),
       "NVIDIA"},
      {words(R"(mx~([1-5][13-7]0))"), "NVIDIA GeForce MX+"},
      {words(R"((?|([6-9][1-8]0mx)|(?:ge~force|nvidia)~([6-9][1-4]0m)))"), "NVIDIA GeForce"},
      {words(R"((\d{3,4}) gtx)"), "NVIDIA GeForce GTX"},
      {words(R"((?|(tesla|quadro)~([kmptv]\d{1,4}[cm]?)|(titan)~(xp?|v|rtx)))"), "NVIDIA"},
      {words("dgx spark"), "NVIDIA GB10", kIntegrated},
  };
}

std::vector<GpuSpelling> other_products() {
  return {
      {words(R"(adreno~(?:gpu )?(\d{3}|x\d-\d\d))"), "Adreno", kIntegrated},
      {words(R"((?:mali|immortalis)~g-?(\d{1,3})(?:~m[pc]\d{1,2})?)"), "Mali-G+", kIntegrated},
      {words(R"(mali~t-?(\d{3})(?:~mp\d{1,2})?)"), "Mali-T+", kIntegrated},
      {words(R"(powervr (?:rogue |\w-series )?((?:[bcd]x[a-z]|ge|gm)[\w-]{1,12}))"), "PowerVR", kIntegrated},
      {words(R"((?:raspberry~pi|rpi)~[45]b?|v3dv?|videocore)"), "V3D (Raspberry Pi)", kIntegrated},
      {words(R"(xclipse~(\d{3}))"), "Samsung Xclipse", kIntegrated},
      {words(
           R"((?|(?:apple(?: silicon)?|mac(?:book|os)?(?: air| pro| mini| studio)?)[ (]{1,2}(m[1-5])(?: (pro|max|ultra))?|)"
           R"((m[1-5])(?: (pro|max|ultra)|(?= mac))))"),
       "Apple", kIntegrated},
  };
}

}  // namespace

std::vector<GpuSpelling> product_spellings() {
  return flattened({amd_products(), intel_products(), nvidia_products(), other_products()});
}

std::vector<GpuSpelling> number_spellings() {
  const auto number = [](std::string_view digits) {
    return words(concat(R"((?<![#.:/=,-]|version |build |issue |pr |port |-c |-n |ryzen . ))", digits,
                        R"(s?(?![-/:%]| ?(?:[km]i?b|ms|x|tokens|context|mhz|px)))"));
  };
  return {
      {number("(20[678]0|[345]0[5-9]0)"), "NVIDIA GeForce RTX"},
      {number("(10[567]0|16[56]0)"), "NVIDIA GeForce GTX"},
      {number("(90[67]0)"), "AMD Radeon RX"},
  };
}

std::vector<GpuSpelling> chip_spellings() {
  return {
      // A processor that is given as the GPU has one in it.
      {words(R"((?:gpu(?: name)?|graphics)[:*\s]{1,6}[^\n]{0,40}?(i[3579]-\d{4,5}[a-z]{0,2}))"), "Intel GPU of a Core",
       kIntegrated},
      {words(R"(strix[ _-]?halo|(?:ryzen|amd)~(?:ai~max\+?|(?:ai )?395)|ai~max\+?~395|gfx1151)"),
       "AMD Radeon Graphics (Strix Halo)", kIntegrated},
      {words(R"(strix[ _-]?point|hx~(?:pro )?37[05]|gfx1150)"), "AMD Radeon 890M (Strix Point)", kIntegrated},
      {words(
           R"((renoir|cezanne|raven|picasso|rembrandt|phoenix|raphael|vangogh|krackan|gfx90c|gfx103[3-6]|gfx1103|gfx115\d))"),
       "AMD Radeon Graphics", kIntegrated},
      {words("radeon~vega"), "AMD Radeon Vega", ""},
      {words(R"((navi~\d\d|polaris ?\d{0,2}|hawaii|tonga|fiji|tahiti|pitcairn|bonaire|gfx\d{3,4}))"), "AMD Radeon"},
      {words(
           R"((?:ryzen|amd|r(?=\d ))~((?:\d (?:pro )?)?\d{4}(?:g|ge|gt|u|h|hs)|ai \d (?:pro )?\d{3}|z[12](?: extreme)?))"),
       "AMD Radeon Graphics of a Ryzen", kIntegrated},
      {words(R"(([5-8]\d{3}(?:hs|u|g))(?= apu))"), "AMD Radeon Graphics of a Ryzen", kIntegrated},
      {words("amd~vega|vega~(?:i?gpu|graphics)"), "AMD Radeon Vega", ""},
      {words(R"(meteor~lake|ultra~(?:\d )?1\d5[hu])"), "Intel Graphics (MTL)", kIntegrated},
      {words(R"(arrow~lake|ultra~(?:\d )?2\d5h)"), "Intel Graphics (ARL)", kIntegrated},
      {words(R"(lunar~lake|ultra~(?:\d )?2\d\dv)"), "Intel Graphics (LNL)", kIntegrated},
      {words(R"(panther~lake|ultra~(?:x?\d )?3\d\dh)"), "Intel Graphics (PTL)", kIntegrated},
      {words(R"(intel~arc~(?:graphics|igpu)(?! card| \w?\d))"), "Intel Arc Graphics", kIntegrated},
      {words(R"(tiger~lake|tgl|i[357]-11\d\dg\d)"), "Intel Graphics (TGL)", kIntegrated},
      {words(R"(alder~lake(?!\.)|adl(?:-[nps])? gt\d|n100|n150|n305|i[357]-12\d\d[up])"), "Intel Graphics (ADL)",
       kIntegrated},
      {words(R"(raptor~lake|rpl-[psu]|i[357]-13\d\d[up])"), "Intel Graphics (RPL)", kIntegrated},
      {words(R"(ice~lake(?!\.)|icl gt\d|i[357]-10\d\dg\d)"), "Intel Graphics (ICL)", kIntegrated},
      {words(R"((broadwell|skylake|kaby~lake|coffee~lake)(?!\.))"), "Intel HD Graphics of a", kIntegrated},
      {words("intel~hd graphics"), "Intel HD Graphics", kIntegrated},
      {words(R"((jetson|tegra)(?:~(nano|orin|xavier|agx|tx[12]))?)"), "NVIDIA", kIntegrated},
      {words("rk3588s?|(?:orange~pi|rock)~5"), "Mali-G610", kIntegrated},
      {words(R"((rk3\d{3}|dimensity~\d{3,4}|kirin~\d{3,4}|mt[68]\d{3}|helio~[gp]\d\d))"), "Mali-GPU of a", kIntegrated},
      {words("pixel~10"), "PowerVR of a Pixel 10", kIntegrated},
      {words("(pixel~[6-9])a?"), "Mali-GPU of a", kIntegrated},
      {words(R"((rdna~[1-4](?:\.5)?|gcn~[1-5](?:\.\d)?))"), "AMD Radeon", ""},
      {words("amd~radeon~graphics"), "AMD Radeon Graphics", kIntegrated},
      {words("ryzen~apu"), "AMD Radeon Graphics of a Ryzen APU", kIntegrated},
      {words("battlemage"), "Intel Arc (BMG)"},
      {words(R"((?:snapdragon|骁龙)~(\d{3}|[678]s?\+?~(?:gen~\d|elite)|x~(?:elite|plus)))"), "Adreno of a Snapdragon",
       kIntegrated},
      {words(R"(snapdragon|adreno|qualcomm|高通|(?:qc|sdm?)[678]\d\d|sm[678]\d{3})"), "Adreno", kIntegrated},
  };
}

std::vector<GpuSpelling> vendor_spellings() {
  const std::string field = R"((?:gpu|graphics card)[:*]{0,3}\s{1,3})";
  return {
      {words(
           R"(amd~(?:igpus?|apus?|integrated|radeon~graphics)|integrated amd|ryzen (?:ai )?(?:apus?|igpus?)|amd ?\w{0,7}核显)"),
       "AMD GPU of unknown model", kIntegrated},
      {words(concat(
           R"(amd~(?:d?gpus?|cards?|graphics|drivers?|vulkan|rdna\d?)|(?:on|with) amd(?! cpu| ryzen)|radeon|radv|)",
           "amdgpu|adrenaline?|amdvlk(?:64)?|A卡|", field, "amd")),
       "AMD GPU of unknown model", ""},
      {words("intel~(?:igpus?|integrated)|integrated intel"), "Intel GPU of unknown model", kIntegrated},
      {words(concat("intel~(?:d?gpus?|arc|(?:u?hd )?graphics|xe)|i915|mesa-intel|libvulkan_intel|igvk64|", field,
                    "intel")),
       "Intel GPU of unknown model", ""},
      {words(concat(R"(nvidia~(?:gpus?|cards?|drivers?|smi)|(?:on|with) nvidia|ge~force|NVRM|nvoglv64|libnvidia|N卡|)",
                    field, "nvidia")),
       "NVIDIA GPU of unknown model", ""},
      {words("powervr|imagination gpu"), "PowerVR GPU of unknown model", kIntegrated},
      {words("mali|panvk"), "Mali-GPU of unknown model", kIntegrated},
      {words("apple silicon"), "Apple GPU of unknown model", kIntegrated},
  };
}

}  // namespace vkvet
