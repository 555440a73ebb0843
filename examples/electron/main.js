// The Electron glue: one window, wired to a Workbench.

import path from "node:path";
import { app, BrowserWindow, dialog, ipcMain } from "electron";
import { Workbench } from "./workbench.js";

async function start() {
  const window = new BrowserWindow({
    width: 1100,
    height: 760,
    minWidth: 720,
    minHeight: 480,
    webPreferences: { preload: path.join(import.meta.dirname, "preload.cjs"), contextIsolation: true, sandbox: true },
  });
  // The page can run commands, so the window never shows any other.
  window.webContents.on("will-navigate", (event) => event.preventDefault());
  window.webContents.setWindowOpenHandler(() => ({ action: "deny" }));

  const workbench = await Workbench.open({}, (overview) => {
    if (!window.isDestroyed()) window.webContents.send("overview", overview);
  });
  ipcMain.handle("action", (_event, name, input) => workbench.perform(name, input));
  // Only the connection ends. The host goes on with its turns and queues.
  app.on("will-quit", () => workbench.close());
  await window.loadFile(path.join(import.meta.dirname, "page/index.html"));
}

app.on("window-all-closed", () => app.quit());
app
  .whenReady()
  .then(start)
  .catch((error) => {
    dialog.showErrorBox("The workbench could not start", String(error));
    app.quit();
  });
