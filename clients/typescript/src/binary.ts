import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { promisify } from "node:util";
import { ClientError, messageOf } from "./errors.js";

const PROGRAM = "runtime-host";
const PLATFORM_PACKAGE = `@${PROGRAM}/${process.platform}-${process.arch}`;

/** The program in this machine's platform package, if that is installed. */
export function packagedBinary(): { path: string; version: string } | undefined {
  try {
    // Not plain `require`, which a bundler would try to follow.
    const load = createRequire(__filename);
    const manifest = load.resolve(`${PLATFORM_PACKAGE}/package.json`);
    return { path: outsideAsar(path.join(path.dirname(manifest), "bin", PROGRAM)), version: (load(manifest) as { version: string }).version };
  } catch {
    return undefined;
  }
}

/** Electron reads files inside an asar archive, but only their unpacked copies can run. */
function outsideAsar(file: string): string {
  return file.replace(/\.asar\//, (archive, at: number) =>
    existsSync(`${file.slice(0, at)}.asar.unpacked`) ? ".asar.unpacked/" : archive,
  );
}

/** Returns the absolute path of the program that `connect` would start: `name`, else this package's, else the one on `PATH`. */
export function findBinary(name?: string): string {
  const wanted = name || packagedBinary()?.path || PROGRAM;
  const dirs = wanted.includes("/") ? ["."] : (process.env.PATH ?? "").split(":").filter((dir) => path.isAbsolute(dir));
  const found = dirs.map((dir) => outsideAsar(path.resolve(dir, wanted))).find(isProgram);
  if (found && !(process.versions.electron && found.includes(".asar/"))) return found;

  let advice = `is not an executable file; give the path of ${PROGRAM} as the option "binary"`;
  if (wanted.includes(".asar/")) advice = `can't run inside an archive; have your packager unpack node_modules/@${PROGRAM}`;
  else if (!name && wanted === PROGRAM) advice = `is not on PATH; install the package ${PLATFORM_PACKAGE}, or give the option "binary"`;
  throw new ClientError("start_failed", `${wanted} ${advice}`);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export async function versionOf(binary: string, signal: AbortSignal): Promise<string> {
  const packaged = packagedBinary();
  if (packaged?.path === binary) return packaged.version;
  try {
    const { stdout } = await promisify(execFile)(binary, ["version", "--json"], { signal, timeout: 10_000 });
    return (JSON.parse(stdout) as { version: string }).version;
  } catch (cause) {
    throw new ClientError("start_failed", `can't learn the version of ${binary}: ${messageOf(cause)}`, { cause });
  }
}

/** False unless both are semantic versions: when in doubt, the host stays. */
export function isNewer(version: string, than: string): boolean {
  const [a, b] = [version, than].map((text) => /^v?(\d+\.\d+\.\d+)(?:-([\w.-]+))?(?:\+[\w.-]+)?$/.exec(text));
  if (!a?.[1] || !b?.[1]) return false;
  const order = compareParts(a[1], b[1]);
  if (order !== 0) return order > 0;
  return a[2] && b[2] ? compareParts(a[2], b[2]) > 0 : Boolean(b[2]); // a release follows its pre-releases
}

/** Numbers compare by value and come before words; a longer list follows its own start. */
function compareParts(left: string, right: string): number {
  const [as, bs] = [left.split("."), right.split(".")];
  for (const [at, a] of as.entries()) {
    const b = bs[at];
    if (b === undefined) return 1;
    if (a === b) continue;
    const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
    if (aIsNumber !== bIsNumber) return aIsNumber ? -1 : 1;
    return (aIsNumber && a.length - b.length) || (a < b ? -1 : 1);
  }
  return as.length - bs.length;
}
