import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  downloading: "Downloading {name}…",
  reading: "Opening {name}…",
  of: "{received} of {total}",
  fits: "It will fit: it takes about {memory}, and this device has room for {room}. If the download stops, it goes on from there next time.",
  cancel: "Cancel",
});
