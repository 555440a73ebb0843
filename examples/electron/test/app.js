// Runs the app with Chromium in Electron's place: the real page, preload script
// and Workbench, and a real host. Only main.js is left out.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { Workbench } from "../workbench.js";

const example = path.resolve(import.meta.dirname, "..");
const ORIGIN = "http://workbench.test"; // served from files, below

export function build(pkg) {
  const output = path.join(example, "node_modules/.cache", path.basename(pkg));
  execFileSync("go", ["build", "-o", output, pkg], { cwd: path.join(example, "../.."), env: { ...process.env, CGO_ENABLED: "0" } });
  return output;
}

export function launchBrowser() {
  const onPath = process.env.PATH.split(":").flatMap((dir) => ["chromium", "chromium-browser"].map((name) => path.join(dir, name)));
  const executablePath = process.env.CHROMIUM || onPath.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH; install it, or set CHROMIUM to the path of a Chrome");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"] });
}

/** What the preload script uses of Electron. It runs in the page. */
function electronForPreload() {
  return {
    contextBridge: { exposeInMainWorld: (name, api) => (window[name] = api) },
    ipcRenderer: {
      invoke: (channel, ...args) => window[`main_${channel}`](...args),
      on: (channel, listener) => (window[`page_${channel}`] = (value) => listener({}, value)),
    },
  };
}

/** One user's machine: a root, and the page's storage, which both outlast the app. */
export async function install(t, browser, binary) {
  const dir = realpathSync(mkdtempSync("/tmp/workbench-"));
  const root = path.join(dir, "root");
  const cli = (...args) => execFileSync(binary, [...args, "--root", root], { encoding: "utf8", stdio: "pipe" });
  const profile = await browser.newContext({ viewport: { width: 1100, height: 760 } });
  profile.setDefaultTimeout(60_000);
  await profile.route("**/*", (route) => route.fulfill({ path: path.join(example, "page", new URL(route.request().url()).pathname) }));
  const preload = readFileSync(path.join(example, "preload.cjs"), "utf8");
  await profile.addInitScript(`((require) => { ${preload} })(${electronForPreload})`);

  const faults = [];
  let quit = async () => {};
  t.after(async () => {
    await quit();
    await profile.close();
    cli("shutdown");
    rmSync(dir, { recursive: true });
    if (faults.length > 0) throw new AggregateError(faults, `the page threw: ${faults}`);
  });

  async function open() {
    const page = await profile.newPage();
    page.on("pageerror", (error) => faults.push(error));
    const send = (overview) => page.evaluate((value) => window.page_overview?.(value), overview).catch(() => {});
    const workbench = await Workbench.open({ root, binary }, send);
    quit = async () => {
      workbench.close();
      await page.close();
    };
    await page.exposeFunction("main_action", (name, input) => workbench.perform(name, input));
    await page.goto(`${ORIGIN}/index.html`);
    return page;
  }

  const killHost = () => process.kill(JSON.parse(readFileSync(path.join(root, "host.json"), "utf8")).pid, "SIGKILL");
  return { dir, root, cli, open, quit: () => quit(), killHost };
}
