import "./styles/index.css";
import { render } from "preact";
import { App } from "./shell/App.tsx";
import { begin } from "./store/begin.ts";
import { firstMessages } from "./strings/catalogue.ts";

const app = document.getElementById("app")!;

// It is empty unless support.js has said what this browser lacks.
if (!app.firstChild) {
  void firstMessages
    .then(() => {
      begin();
      render(<App />, app);
    })
    .catch(reportError); // for support.js to hear
}
