import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  downloading: ["Downloading {name}…", "Ladataan: {name}…"],
  reading: ["Opening {name}…", "Avataan: {name}…"],
  cancel: ["Cancel", "Peruuta"],
});
