// A real server on a scratch data folder, and the history that the browser tests look at.

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");

const BUILD = process.env.VKVET_BUILD;
const PROGRAM = path.join(BUILD, "bin/vkvet");
const LAVAPIPE = path.join(BUILD, "share/vkvet/lavapipe.json");
const REPORTS = path.join(__dirname, "../import/reports");
const MARKUP = `<img src=x onerror="window.injected=1">'"</textarea></title><script>window.injected=1</script>{{ 1 }}`;
const CASE = "matmul/a=f16/b=f32/m=16/n=16/k=32";
const OTHER_CASE = "matmul/a=f16/b=f32/m=16/n=8/k=32";
const SECRET = "a-private-prompt";
const VARIANTS = 14;

class Site {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "vkvet-browser-"));
  options = {
    env: { ...process.env, VKVET_HOME: path.join(this.folder, "home"), TMPDIR: this.folder },
    encoding: "utf8",
  };

  async start(...words) {
    this.server = spawn(PROGRAM, ["serve", "--port", "0", "--quiet", ...words], {
      ...this.options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    [this.url] = await once(readline.createInterface({ input: this.server.stdout }), "line");
  }

  async stopServer() {
    this.server.kill();
    await once(this.server, "exit");
  }

  async stop() {
    await this.stopServer();
    fs.rmSync(this.folder, { recursive: true });
  }

  vkvet(words, input = "") {
    return execFileSync(PROGRAM, words, { ...this.options, input, stdio: "pipe" });
  }

  // Runs what a page offers as a person would paste it, by default on another machine with the same GPU.
  paste(script, home = path.join(this.folder, "reader")) {
    const env = {
      ...this.options.env,
      PATH: `${path.dirname(PROGRAM)}${path.delimiter}${process.env.PATH}`,
      VKVET_HOME: home,
      VK_DRIVER_FILES: LAVAPIPE,
    };
    return execFileSync("sh", ["-ec", script], { ...this.options, env, cwd: this.folder, stdio: "pipe" });
  }

  // A real probe of lavapipe, then two simulated drivers made from it: the newer breaks coopmat and slows the rest.
  fill() {
    const file = path.join(this.folder, "run.json");
    this.vkvet(["probe", "--driver", LAVAPIPE, "--case", CASE, "--case", OTHER_CASE, "--output", file]);
    this.document = JSON.parse(fs.readFileSync(file, "utf8"));
    this.addSimulated(1, false);
    this.addSimulated(2, true);
    const report = fs.readFileSync(path.join(REPORTS, "full.txt"), "utf8").replaceAll("Example", MARKUP);
    this.vkvet(["import", "-", path.join(REPORTS, "ggml.log")], report);
  }

  addSimulated(minor, regressed) {
    const runs = [simulated(this.document.runs[0], minor, regressed)];
    this.vkvet(["import", "-"], JSON.stringify({ ...this.document, runs }));
  }

  // Another simulated GPU: a probe with many variants and the figures of a compiler, and then a check of a program.
  addCompiledAndChecked() {
    const probe = simulated(this.document.runs[0], 1, false);
    const passed = probe.results.find((result) => result.case === CASE && result.outcome === "pass");
    Object.assign(probe, { id: "compiled", setup: {} });
    Object.assign(probe.device, { name: "Simulated compiler", device_id: 7 });
    probe.results = Array.from({ length: VARIANTS }, (_, index) => ({
      ...passed,
      variant: `v${index}`,
      statistics: [{ shader: "product", compile_ms: 1, spills: index === 3 ? 1286 : 0, registers: 128 }],
    }));
    const untimed = { ...passed, engine: "program", variant: "recorded", samples_us: [], rounds_us: [], features: [] };
    const finding = (name, outcome, failures) => ({
      ...untimed,
      case: name,
      outcome,
      failures,
      traits: { finding: name },
    });
    const check = {
      ...probe,
      id: "checked",
      suite: "check",
      results: [
        finding("agrees", "pass", 0),
        finding("driver_fault", "wrong", 1),
        finding("shader_fault", "skipped", 0),
      ],
    };
    this.vkvet(["import", "-"], JSON.stringify({ ...this.document, runs: [probe, check] }));
  }

  // Two versions of a driver that executes nothing, of which the newer spills.
  addStubs() {
    const runs = [1, 2].map((minor) => {
      const run = { ...simulated(this.document.runs[0], minor, false), id: `stub-${minor}` };
      Object.assign(run.device, { name: "Simulated stub", device_id: 8, stub: "drm-shim" });
      const statistics = [{ shader: "product", compile_ms: 1, spills: minor === 2 ? 500 : 0 }];
      const passed = run.results.find(({ outcome }) => outcome === "pass");
      return { ...run, results: [{ ...passed, outcome: "compiled", samples_us: [], rounds_us: [], statistics }] };
    });
    this.vkvet(["import", "-"], JSON.stringify({ ...this.document, runs }));
  }

  // Has `doctor` cure a real program on lavapipe, which fails unless a variable of the driver's is set.
  addCure() {
    const script = `${path.join(BUILD, "bin/device_opener")} game && test "$MESA_SHADER_CACHE_DISABLE" = true # ${SECRET}`;
    this.vkvet(["doctor", "--driver", LAVAPIPE, "--", "sh", "-c", script]);
  }

  // A later run on a simulated driver, with one result that passes.
  addRerun(minor) {
    const run = simulated(this.document.runs[0], minor, true);
    run.id += "-rerun";
    run.started = new Date(Date.now() + 60_000).toISOString().replace(/\.\d+/, "");
    run.results = [run.results.find(({ outcome }) => outcome === "pass")];
    this.vkvet(["import", "-"], JSON.stringify({ ...this.document, runs: [run] }));
  }
}

function simulated(real, minor, regressed) {
  const run = structuredClone(real);
  Object.assign(run, { id: `simulated-${minor}`, suite: MARKUP, setup: { LP_DEBUG: "simulated" } });
  run.device.name = `Simulated ${MARKUP}`;
  Object.assign(run.device.driver, { raw_version: (30 << 22) | (minor << 12), info: MARKUP });
  for (const result of run.results.filter(({ outcome }) => outcome === "pass")) {
    const times = [100, 101, 102].map((time) => (regressed ? 3 * time : time));
    Object.assign(result, { samples_us: times, rounds_us: times });
    if (regressed && result.features.includes("coopmat")) {
      Object.assign(result, {
        outcome: "wrong",
        failures: 1,
        samples_us: [],
        rounds_us: [],
        detail: MARKUP,
        log: MARKUP,
      });
      result.mismatch = { kind: "wrong", index: 77, expected: "1.5", actual: MARKUP };
    }
  }
  return run;
}

module.exports = { CASE, MARKUP, OTHER_CASE, REPORTS, SECRET, Site, VARIANTS };
