import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  title: ["Give it a beginning", "Anna sille alku"],
  lead: [
    "The model goes on from your words, one token at a time, in the style of its text.",
    "Malli jatkaa sanoistasi token kerrallaan oman tekstinsä tyyliin.",
  ],
  prompt: ["Prompt", "Kehote"],
  promptHint: ["You can also leave it empty.", "Voit myös jättää sen tyhjäksi."],
  generate: ["Generate", "Kirjoita"],
  stop: ["Stop", "Pysäytä"],
  temperature: ["Temperature", "Lämpötila"],
  temperatureHint: [
    "At 0 it takes the likeliest token. Higher is wilder.",
    "Nollassa valitaan todennäköisin token. Suurempi on villimpi.",
  ],
  length: ["Length", "Pituus"],
  lengthHint: ["The most tokens to write.", "Tokenien enimmäismäärä."],
  topK: ["Top-k", "Top-k"],
  topKHint: ["Draw from only this many tokens.", "Arvo vain näin monesta tokenista."],
  topP: ["Top-p", "Top-p"],
  topPHint: ["Draw from the likeliest that add up to this.", "Arvo todennäköisimmistä, joiden summa on tämä."],
  seed: ["Seed", "Siemenluku"],
  seedHint: ["The same seed gives the same text.", "Sama siemenluku antaa saman tekstin."],
  board: ["What it writes", "Mitä se kirjoittaa"],
  boardEmpty: ["Its answer appears here.", "Vastaus ilmestyy tähän."],
});
