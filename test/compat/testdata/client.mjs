// node client.mjs PACKAGE_DIR drive|read|refuse ARG: what goclient does, on a release's TypeScript client.

import { createRequire } from "node:module";

const [directory, action, argument] = process.argv.slice(2);
const { applyEvent, connect, outputBytes } = createRequire(import.meta.url)(directory);

async function drive(host, program) {
  await host.run("ts", "echo hello", process.stdout);

  const shell = (await host.call("session.query", { name: "ts" })).session.sessionId;
  await host.call("queue.pause", { sessionId: shell });
  await host.call("turn.message.submit", { sessionId: shell, content: { text: "never" } });
  console.log("retracted:", (await host.call("queue.retract", { sessionId: shell })).retracted[0].content.text);

  const { sessionId } = await host.call("session.create", { cwd: process.cwd(), backend: { kind: "acp", command: [program] } });
  await host.runMessage({ sessionId, content: { text: "ask" } }, async (event) => {
    if (event.type === "interaction_opened") await host.call("interaction.answer", { sessionId, interactionId: event.interaction.interactionId, optionId: "yes" });
    if (event.type === "output" && event.stream === "message") console.log("answered:", event.text);
  });

  const feed = await host.subscribeMail("ts");
  await host.call("mail.send", { from: sessionId, to: "ts", body: "news" });
  console.log("mail:", (await feed.next()).value.body);

  console.log("refused:", await host.call("turn.query", { sessionId: shell, turnId: "absent" }).catch((error) => error.code));
}

async function read(host, sessionId) {
  await host.subscribeSessions();
  const last = (await host.call("session.query", { sessionId })).seq;
  const events = await host.subscribe(sessionId, { transcript: { kind: "after", seq: 0 } });
  let folded;
  let count = 0;
  for (; events.seq < last; count++) {
    const { value: event } = await events.next();
    folded = applyEvent(folded, event);
    if (event.type === "output") process.stdout.write(outputBytes(event));
  }
  console.log(`\n${count} events, ${folded.session.state}`);
}

async function refuse(host, sessionId) {
  const turn = await host.runMessage({ sessionId, content: { text: "grow 9; form" } }, async (event) => {
    if (event.type === "interaction_opened") {
      const { interactionId, options } = event.interaction;
      await host.call("interaction.answer", { sessionId, interactionId, optionId: options.find(({ kind }) => kind === "reject_once").optionId });
    }
    if (event.type === "output") process.stdout.write(outputBytes(event));
  });
  console.log("", turn.status);
}

const host = await connect({ spawn: false });
await { drive, read, refuse }[action](host, argument);
host.close();
