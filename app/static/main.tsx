import "./styles/index.css";
import { render } from "preact";
import { App } from "./shell/App.tsx";
import { begin } from "./store/begin.ts";

render(<App />, document.getElementById("app")!);
begin();
