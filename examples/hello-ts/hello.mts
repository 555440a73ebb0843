import { connect } from "runtime-host";

const host = await connect(); // starts a host if none lives
try {
  await host.run("hello", "echo hello, host", process.stdout);
} finally {
  host.close(); // the host, its sessions and their ledgers stay
}
