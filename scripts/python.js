// `python -c CODE` in Pyodide, whose working directory is this process's. Its environment is a second argument, in JSON.
import { loadPyodide } from "pyodide";

const [code, environment] = process.argv.slice(2);
const python = await loadPyodide({ env: JSON.parse(environment) });
python.mountNodeFS("/mounted", process.cwd());
python.FS.chdir("/mounted");
python.runPython(code);
