// Reads a JSON list of WGSL shaders, and writes for each its HLSL and MSL, or naga's objection.
import { json } from "node:stream/consumers";
import { parseWgsl, validate, writeHlsl, writeMsl } from "naga-wasm";

function translate(source) {
  try {
    const module = parseWgsl(source.replace("enable subgroups;", "")); // naga has the functions, but not the directive
    const info = validate(module);
    const hlsl = writeHlsl(module, info, { shaderModel: "6_2" });
    return { hlsl, msl: writeMsl(module, info, { langVersion: [2, 3] }) };
  } catch (error) {
    return { error: error.formatted ?? String(error) };
  }
}

console.log(JSON.stringify((await json(process.stdin)).map(translate)));
