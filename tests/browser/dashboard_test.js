const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { after, afterEach, before, describe, test } = require("node:test");
const { chromium } = require("playwright-core");
const { CASE, MARKUP, OTHER_CASE, REPORTS, SECRET, Site, VARIANTS } = require("./site.js");

const PAGES = ["/", "/compare", "/device", "/explain", "/matrix", "/result", "/results", "/rules", "/runs", "/search"];
const EXAMPLES_OF_A_KIND = 3;

const executablePath = process.env.PATH.split(path.delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => path.join(folder, name)))
  .find((file) => fs.existsSync(file));
if (!executablePath) {
  console.log("Skipped: there is no Chromium on PATH");
  process.exit(77);
}

const site = new Site();
const complaints = [];
let browser;
let page;

before(async () => {
  await site.start();
  browser = await chromium.launch({ executablePath, ignoreDefaultArgs: ["--disable-back-forward-cache"] });
  page = await browser.newPage({ baseURL: site.url });
  page.setDefaultTimeout(120_000);
  page.on("console", (message) => message.type() === "error" && complaints.push(`${page.url()}: ${message.text()}`));
  page.on("pageerror", (error) => complaints.push(`${page.url()}: ${error}`));
  page.on("request", (request) => request.url().startsWith(site.url) || complaints.push(`loaded ${request.url()}`));
});

after(async () => {
  await browser?.close();
  await site.stop();
});

afterEach(() => assert.deepEqual(complaints.splice(0), []));

const mainText = () => page.locator("main").innerText();

async function follow(locator) {
  await Promise.all([page.waitForEvent("load"), locator.click()]);
}

// Runs in the page.
function sentencesOutOfView() {
  return [...document.querySelectorAll(".stack :is(th, td), .causes p")]
    .filter((cell) => cell.getBoundingClientRect().right > innerWidth)
    .map((cell) => cell.textContent);
}

// What the page offers to paste, with a program that does nothing in place of the user's.
async function offeredCommands(selector = "pre[data-copy]") {
  const texts = await page.locator(selector).allTextContents();
  assert.ok(texts.length > 0, page.url());
  return texts.map((text) => text.replace(/^Copy/, "").replace("PROGRAM", "true"));
}

// The values of the page's filters.
const filters = () =>
  page.locator("form.filters, #find").evaluateAll((forms) => forms.map((form) => [...new FormData(form)]));

// Makes two changes that each load a page, then goes Back twice and Forward once. Each page must look as it first did.
async function checkHistory(address, ...changes) {
  await page.goto(address);
  const seen = [await filters()];
  for (const change of changes) {
    await Promise.all([page.waitForEvent("load"), change()]);
    assert.notDeepEqual(await filters(), seen.at(-1), address);
    seen.push(await filters());
  }
  for (const [move, index] of [
    ["goBack", 1],
    ["goBack", 0],
    ["goForward", 1],
  ]) {
    await page[move]({ waitUntil: "commit" });
    await page.locator("body > footer").waitFor();
    // A browser puts back what was typed a moment after the page has loaded.
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50))));
    assert.deepEqual(await filters(), seen[index], `${address}: ${move} to page ${index}`);
  }
}

async function keyOfRun(id) {
  const { summary } = await (await fetch(`${site.url}/api/v1/runs/${id}`)).json();
  return summary.build;
}

const keyOfSimulated = (minor) => keyOfRun(`simulated-${minor}`);

// Follows links from the overview, a few of each path and set of parameters. Returns the paths that it saw.
async function walk(check) {
  const kinds = new Map();
  const addresses = new Set([`${site.url}/`]);
  for (const address of addresses) {
    assert.equal((await page.goto(address)).status(), 200, address);
    await check(address);
    for (const link of await page.locator("header a, main a").evaluateAll((links) => links.map(({ href }) => href))) {
      const url = new URL(link.split("#")[0]);
      const kind = [url.pathname, ...url.searchParams.keys()].join(" ");
      const seen = kinds.get(kind) ?? 0;
      if (
        url.origin === site.url &&
        !kind.startsWith("/api/") &&
        seen < EXAMPLES_OF_A_KIND &&
        !addresses.has(url.href)
      ) {
        kinds.set(kind, seen + 1);
        addresses.add(url.href);
      }
    }
  }
  return [...new Set([...addresses].map((address) => new URL(address).pathname))].sort();
}

const failedTestLog = (device) => `ggml_vulkan: 0 = ${device} (llvmpipe) | uma: 0 | fp16: 1 | matrix cores: none
  MUL_MAT(type_a=f32,type_b=f32,m=16,n=1,k=32,bs=[1,1],nr=[1,1],per=[0,1,2,3],v=0): [MUL_MAT] NMSE = 0.5 > 0.0005 FAIL`;

let firstSteps;

test("an empty database says what to do next", async () => {
  for (const address of ["/", "/matrix", "/search", "/search?q=maxBufferSize>4GiB", "/runs", "/compare"]) {
    await page.goto(address);
    assert.match(await mainText(), /vkvet probe/, address);
  }
  firstSteps = await offeredCommands(".steps pre");
});

describe("with a history", () => {
  before(() => site.fill());

  test("every page keeps markup as text, has its JSON, and fits a phone", async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    const withName = new Set();
    const seen = await walk(async (address) => {
      assert.equal(await page.evaluate(() => window.injected), undefined, address);
      assert.equal(await page.locator("main img, main script").count(), 0, address);
      assert.ok(
        await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
        `${address} is too wide`,
      );
      assert.deepEqual(await page.evaluate(sentencesOutOfView), [], address);
      if ((await page.locator("main").textContent()).includes(MARKUP)) {
        withName.add(new URL(address).pathname);
      }
      const json = new URL(address);
      json.searchParams.set("format", "json");
      assert.equal((await (await fetch(json)).json()).error, undefined, address);
    });
    await page.setViewportSize({ width: 1280, height: 800 });
    assert.deepEqual(seen, PAGES);
    assert.deepEqual(
      PAGES.filter((name) => !withName.has(name) && name !== "/rules"),
      ["/explain"],
    );
  });

  test("a regression leads from the overview to its first bad element and its command", async () => {
    await page.goto("/");
    assert.match(await page.title(), /broken/);
    assert.match(
      await page.locator("article").first().innerText(),
      /lavapipe 30\.1\.0 → lavapipe 30\.2\.0.*broken.*slower/s,
    );
    await follow(page.locator(".changes li a").first());
    assert.match(await mainText(), /Index\s+77.*vkvet probe .*--case \S*matmul.*What the driver printed/s);
  });

  test("the matrix tells measured from untested, keeps its filters in the address, and leads to evidence", async () => {
    await page.goto("/matrix?q=simulated&versions=1");
    const look = (selector) =>
      page
        .locator(`.matrix ${selector}`)
        .first()
        .evaluate((cell) => getComputedStyle(cell).background);
    assert.notEqual(await look(".allow.measured"), await look(".unknown"));
    await follow(page.getByLabel("Only differences"));
    assert.match(page.url(), /q=simulated.*differences=1/);
    assert.equal(await page.locator(".matrix .unsupported").count(), 0);
    await follow(page.locator(".matrix .deny.measured").last());
    assert.ok((await page.locator("table a.wrong").count()) > 0);
  });

  test("the search box and the filters take words as people type them", async () => {
    const found = async (address, field, words) => {
      await page.goto(address);
      await page.locator(field).fill(words);
      await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
      return (await page.locator("main table").allInnerTexts()).join("\n");
    };
    const real = site.document.runs[0];
    for (const words of [
      real.device.name,
      "Coopmat",
      "vk_khr_cooperative_matrix",
      "shaderFloat16=true",
      "Mesa Linux",
    ]) {
      assert.match(await found("/", "#search", words), /lavapipe/, words);
    }
    assert.equal(await found("/", "#search", "llvmpipe windows"), "");
    assert.doesNotMatch(await found("/", "#search", "maxBufferSize>4 GiB"), /RADV NAVI31/);
    for (const words of [`lavapipe ${real.device.driver.version}`, "F16", "matmul/*"]) {
      assert.match(await found("/matrix", "main [name=q]", words), /portable/, words);
      assert.match(await found(`/results?run=${real.id}`, "main [name=q]", words), /portable/, words);
    }
  });

  test("a device names each cause once, and leads to all its failures", async () => {
    await page.goto(`/device?key=${await keyOfSimulated(2)}`);
    const cause = page.locator(".causes > li");
    assert.match(await cause.innerText(), /^\d wrong.*@coopmat.*more like it$/s);
    await cause.locator("summary").click();
    await follow(cause.locator(".names a").last());
    assert.match(await mainText(), /@coopmat.*First bad element/s);
  });

  test("a device draws its times across versions", async () => {
    await page.goto("/");
    await follow(page.locator("article h2 a").first());
    assert.ok(await page.locator("figure canvas").isVisible());
    assert.match(await page.getByRole("region", { name: "Times" }).innerText(), /portable\s+101 µs.*303 µs/s);
  });

  test("after Back and Forward the filters are those of the page that is shown", async () => {
    const key = await keyOfSimulated(2);
    const choose = (name, option) => () => page.locator(`select[name=${name}]`).selectOption(option);
    const tick = (label) => () => page.getByLabel(label).click();
    const type = (selector, text) => async () => {
      await page.locator(selector).fill(text);
      await page.keyboard.press("Enter");
    };
    const compare = (name, option) => async () => {
      await choose(name, option)();
      await page.getByRole("button", { name: "Compare" }).click();
    };
    await checkHistory(`/device?key=${key}&case=${CASE}`, choose("case", OTHER_CASE), choose("case", CASE));
    await checkHistory("/matrix", choose("kernel", "matmul"), tick("Every driver version"));
    await checkHistory(`/results?device=${key}`, type("main [name=q]", "F16"), tick("Only cases with a failure"));
    await checkHistory("/compare", compare("after", await keyOfSimulated(1)), compare("before", key));
    assert.match(await mainText(), /No older driver/);
    await checkHistory("/search", type("#search", "radv"), type("#search", "lavapipe"));
  });

  test("the chart gives values and factors in colours of their own, and no other case than was asked for", async () => {
    const key = await keyOfSimulated(2);
    await page.goto(`/device?key=${key}`);
    assert.match(await page.locator(".u-legend").innerText(), /30\.2\.0.*portable.*303 µs \(3\.00×\)/s);
    const colours = await page.evaluate(() => Array.from({ length: 24 }, (_, index) => window.colourOf(index)));
    assert.equal(new Set(colours).size, 24);
    await page.goto(`/device?key=${key}&case=unheard`);
    assert.equal(await page.locator("canvas").count(), 0);
    assert.match(await mainText(), /has a result for unheard/);
  });

  test("a small rerun leaves a card red, and unprobed devices remove no column", async () => {
    site.addRerun(2);
    await page.goto("/");
    assert.match(await page.locator("article.bad").first().innerText(), /standing failures.*1 passed, 0 failed/s);
    const columns = async (address) => {
      await page.goto(address);
      return page.locator(".matrix thead a").evaluateAll((links) => links.map(({ href }) => href));
    };
    const probed = await columns("/matrix");
    const all = await columns("/matrix?reported=1");
    assert.deepEqual(all.slice(0, probed.length), probed);
    assert.ok(all.length > probed.length);
  });

  test("a comparison that runs backwards says so", async () => {
    await page.goto("/compare?before=simulated-2&after=simulated-1");
    await follow(page.getByRole("link", { name: "Swap them" }));
    assert.doesNotMatch(await mainText(), /backwards/);
    assert.match(await mainText(), /Broken.*Slower/s);
  });

  test("a comparison offers every version, finds the driver before a run, and marks what is odd", async () => {
    await page.goto("/compare");
    assert.match(await page.locator("select[name=after]").innerText(), /30\.2\.0.*30\.1\.0/s);
    await page.goto("/compare?after=simulated-2");
    assert.match(await page.locator(".sides").innerText(), /30\.1\.0.*30\.2\.0/s);
    site.vkvet(["retract", "simulated-2-rerun"]);
    await page.goto(`/compare?before=${site.document.runs[0].id}&after=simulated-2-rerun`);
    assert.match(await mainText(), /set-ups differ.*retracted run/s);
  });

  test("rules are filtered by a vendor's name and lead on, and limits have plain names and units", async () => {
    await page.goto("/rules");
    await page.locator("main [name=q]").fill("intel coopmat");
    await follow(page.getByRole("button", { name: "Show" }));
    assert.doesNotMatch(await mainText(), /amd-buffers|0x8086/);
    await follow(page.getByRole("link", { name: "intel-coopmat-before-xe2" }));
    assert.ok(await page.locator("main a[href^='https://']").first().isVisible());
    await page.goto("/search?q=radv");
    await follow(page.locator("main table a").first());
    const limits = await page.getByRole("region", { name: "Limits" }).innerText();
    assert.match(limits, /[a-z] buffer\s+maxBufferSize\s+2 GiB/);
  });

  test("a device lists every timed case and variant, what its compiler said, and what a check found", async () => {
    await page.goto(`/device?key=${await keyOfSimulated(2)}`);
    const cases = await page.locator("select[name=case] option").allInnerTexts();
    assert.ok(cases.includes(CASE) && cases.includes(OTHER_CASE));

    site.addCompiledAndChecked();
    const device = `/device?key=${await keyOfRun("compiled")}`;
    await page.goto(device);
    assert.equal(await page.getByRole("region", { name: "Times" }).locator("tbody tr").count(), VARIANTS);
    await follow(page.getByRole("link", { name: `1 of ${VARIANTS} results spill registers` }));
    assert.match(await mainText(), /1,286 spills/);
    await page.goto(device);
    await follow(page.getByRole("region", { name: "Compiler statistics" }).getByRole("link").first());
    assert.match(await mainText(), /@v3.*What the compiler reported.*1,286/s);
    await page.goto(device);
    await follow(page.getByRole("link", { name: "1 failed" }).first());
    assert.match(await mainText(), /driver fault: wrong/);
    await page.goto(device);
    await follow(page.getByRole("link", { name: "shader fault: 1" }));
    assert.match(await mainText(), /1 case\b.*shader fault/s);
    await page.goto(device);
    await follow(page.getByRole("link", { name: "All findings" }));
    assert.match(await mainText(), /agrees.*driver fault: wrong.*shader fault/s);
  });

  test("a driver that executes nothing is labelled, and the overview leads to its new spills", async () => {
    site.addStubs();
    await page.goto("/");
    const card = page.locator("article", { hasText: "Simulated stub" });
    assert.match(await card.innerText(), /executes nothing/);
    await follow(card.getByRole("link", { name: "1 with changed spills" }));
    assert.match(await mainText(), /0 spills.*500 spills/s);
  });

  test("the commands that the pages offer run", async () => {
    const commands = async (address) => {
      await page.goto(address);
      return offeredCommands();
    };
    const [rerun] = await commands(`/result?run=${site.document.runs[0].id}&id=${CASE}@portable`);
    assert.match(await mainText(), /Run it again\s+On llvmpipe .*, with lavapipe \d/);
    assert.match(rerun, /--device lavapipe:10005:0000/);
    assert.match(site.paste(rerun), /1 pass/);

    const settings = await commands(`/device?key=${await keyOfSimulated(2)}`);
    assert.match(settings.join("\n"), /GGML_VK_DISABLE_COOPMAT=1.*vkvet pull http.*vkvet exec/s);
    const ofARule = await commands("/rules?name=amd-coopmat-before-rdna3");
    assert.match(ofARule.join("\n"), /GGML_VK_DISABLE_COOPMAT=1.*--hide coopmat/s);
    for (const command of new Set([...settings, ...ofARule, ...(await commands("/rules"))])) {
      site.paste(command);
    }

    await page.goto("/explain");
    await page.locator("#report").fill(failedTestLog(site.document.runs[0].device.name));
    await follow(page.getByRole("button", { name: "Explain" }));
    const [next] = await offeredCommands();
    assert.match(next, /^vkvet probe .*--case/);
    assert.match(site.paste(next), /\d pass/);
  });

  test("the keyboard reaches the search, and two runs can be compared", async () => {
    await page.goto("/rules");
    await page.keyboard.type("/radv maxBufferSize<4GiB");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    assert.match(await mainText(), /RADV NAVI31.*2 GiB/s);

    await page.goto("/runs");
    await page.locator("[name=before][value=simulated-2]").check();
    await page.locator("[name=after][value=simulated-1]").check();
    await follow(page.getByRole("button", { name: "Compare A with B" }));
    assert.match(await mainText(), /Fixed.*Faster/s);
  });

  test("a chosen UTF-16 log is explained", async () => {
    const log = fs.readFileSync(path.join(REPORTS, "ggml.log"), "utf8").replace("A770", `A770 ${MARKUP}`);
    await page.goto("/explain");
    await page
      .locator("[type=file]")
      .setInputFiles({ name: "log", mimeType: "text/plain", buffer: Buffer.from(`\ufeff${log}`, "utf16le") });
    await page.locator("#report:not(:placeholder-shown)").waitFor();
    await page.locator("[name=driver_version]").fill("24.3.4");
    await page.locator("[name=case]").fill(CASE);
    await follow(page.getByRole("button", { name: "Explain" }));
    assert.equal(await page.locator("#report").inputValue(), log);
    assert.match(await page.locator("#answer").innerText(), /A770 <img src=x/);
    assert.equal(await page.locator("main img").count(), 0);
    assert.match(await mainText(), /Device.*anv 24\.3\.4.*Problem.*device was lost.*Cause.*Next.*Largest tensor/s);
    assert.equal(await page.locator("[name=driver_version]").inputValue(), "");
  });

  test("the overview reloads when a run arrives", async () => {
    await page.clock.install();
    await Promise.all([page.waitForResponse(/format=json/), page.goto("/")]);
    site.addSimulated(3, false);
    await Promise.all([page.waitForEvent("load"), page.clock.runFor(30_000)]);
    assert.match(await mainText(), /lavapipe 30\.3\.0.*fixed/s);
  });

  test("the first steps run", async () => {
    const [probe, createToken, probeAndPush, importReports] = firstSteps.map((step) =>
      step.replace("vkvet probe", "vkvet probe --case canary"),
    );
    assert.match(site.paste(probe), /1 pass/);
    const [token] = site.paste(createToken, site.options.env.VKVET_HOME).match(/vkvet_\S+/);
    site.paste(`export VKVET_TOKEN=${token}\n${probeAndPush}`);
    await page.goto("/runs");
    assert.match(await mainText(), /runner-1/);
    fs.cpSync(path.join(REPORTS, "full.txt"), path.join(site.folder, "reports/full.txt"));
    assert.match(site.paste(importReports), /1 read, 0 rejected/);
  });

  test("a refusal is a page that gives the reason as text", async () => {
    const missing = await fetch(`${site.url}/device?key=<b>`);
    assert.equal(missing.status, 404);
    assert.match(await missing.text(), /no device has the key &lt;b&gt;/);
    const asBrowser = { headers: { accept: "text/html" } };
    assert.match(await (await fetch(`${site.url}/devise`, asBrowser)).text(), /<h1>Cannot show this page/);
    const oversize = await fetch(`${site.url}/explain`, {
      ...asBrowser,
      method: "POST",
      body: new URLSearchParams({ report: "x".repeat(17 << 20) }),
    });
    assert.equal(oversize.status, 413);
    assert.match(await oversize.text(), /over the limit of 16 MiB.*vkvet explain FILE/s);
    const unread = await fetch(`${site.url}/explain`, {
      method: "POST",
      body: new URLSearchParams({ report: "kept" }),
    });
    assert.equal(unread.status, 400);
    assert.match(await unread.text(), />kept<\/textarea>.*no device found/s);
  });

  test("a cure is shown without its command, and only where no other machine can reach the server", async () => {
    site.addCure();
    const device = `/device?key=${await keyOfRun(site.document.runs[0].id)}`;
    await page.goto(device);
    assert.match(await mainText(), /Saved on this machine.*cure.*MESA_SHADER_CACHE_DISABLE=true.*in force/s);
    assert.ok(site.paste((await offeredCommands()).at(-1), site.options.env.VKVET_HOME).includes(SECRET));
    assert.ok(!(await (await fetch(`${site.url}${device}&format=json`)).text()).includes(SECRET));
    await page.goto("about:blank");
    await site.stopServer();
    await site.start("--allow-host", "proxy.example");
    assert.doesNotMatch(await (await fetch(site.url + device)).text(), /MESA_SHADER_CACHE_DISABLE/);
  });
});
