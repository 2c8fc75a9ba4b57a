import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  title: ["Change the Python", "Muuta Python-koodia"],
  lead: [
    "This file is the model. Change a line and press Train. You cannot break anything: the original is one click away.",
    "Tämä tiedosto on malli. Muuta riviä ja paina Kouluta. Mitään ei voi rikkoa: alkuperäinen on yhden napsautuksen päässä.",
  ],
  editor: ["The model's Python", "Mallin Python-koodi"],
  keys: [
    "Ctrl+Enter checks. Tab indents; to leave the editor, press Esc and then Tab.",
    "Ctrl+Enter tarkistaa. Sarkain sisentää; poistu editorista painamalla Esc ja sitten sarkainta.",
  ],
  example: ["Start from an example", "Aloita esimerkistä"],
  choose: ["Choose…", "Valitse…"],
  no_attention: ["No attention", "Ei huomiomekanismia"],
  no_positions: ["No positions", "Ei sijainteja"],
  gated_mlp: ["A gated MLP", "Portitettu MLP"],
  sliding_window: ["A sliding window", "Liukuva ikkuna"],
  bigram: ["A bigram model", "Bigrammimalli"],
  own_optimiser: ["An optimiser of your own", "Oma optimoija"],
  check: ["Check", "Tarkista"],
  checking: ["Checking…", "Tarkistetaan…"],
  original: ["Back to the original", "Palauta alkuperäinen"],
  shelved: ["Bring back my edits", "Palauta omat muutokseni"],
  download: ["Download model.py", "Lataa model.py"],
  link: ["Link to this code", "Linkki tähän koodiin"],
  linkReady: [
    "The link holds the whole file. Copy its address to share it:",
    "Linkki sisältää koko tiedoston. Jaa se kopioimalla sen osoite:",
  ],
  isOriginal: ["This is the original.", "Tämä on alkuperäinen."],
  unchecked: ["Not checked yet.", "Ei vielä tarkistettu."],
  sound: [
    "It works: {count} parameters. The original has {original}.",
    "Koodi toimii: {count} parametria. Alkuperäisessä on {original}.",
  ],
  running: ["The model in hand runs this file.", "Nykyinen malli käyttää tätä tiedostoa."],
  notRunning: ["The model in hand runs another file.", "Nykyinen malli käyttää toista tiedostoa."],
  showRunning: ["Show that file", "Näytä se tiedosto"],
  line: ["Line {line}", "Rivi {line}"],
  related: ["This line was running when line {line} failed.", "Tämä rivi oli käynnissä, kun rivi {line} epäonnistui."],
  printed: ["What it printed", "Mitä koodi tulosti"],

  console: ["Console", "Konsoli"],
  consoleLead: [
    "Python, beside the model in hand. Its weights are NumPy arrays, and changing them changes the model.",
    "Python nykyisen mallin vieressä. Painot ovat NumPy-taulukoita, ja niiden muuttaminen muuttaa mallia.",
  ],
  entry: ["Python to run", "Ajettava Python-koodi"],
  entryHint: [
    "Enter runs it, Shift+Enter adds a line, and ↑ brings back the last. Try:",
    "Enter ajaa, Vaihto+Enter lisää rivin ja ↑ palauttaa edellisen. Kokeile:",
  ],
  run: ["Run", "Aja"],
  interrupt: ["Interrupt", "Keskeytä"],
  interrupted: ["Interrupted.", "Keskeytetty."],

  askFile: ["{name} comes with its own Python", "{name} sisältää omaa Python-koodia"],
  askLink: ["This link comes with its own Python", "Tämä linkki sisältää omaa Python-koodia"],
  boundary: [
    "It has not been run. If you agree, it gets a fresh sandbox. There it can read the text that you give it to learn from, but it cannot reach the network, your login or your other saved models. The model in hand is put away among those.",
    "Koodia ei ole ajettu. Jos hyväksyt, se saa uuden hiekkalaatikon. Siellä se voi lukea tekstin, jonka annat sille opittavaksi, mutta ei pääse verkkoon, kirjautumiseesi eikä muihin tallennettuihin malleihisi. Nykyinen malli siirtyy niiden joukkoon.",
  ],
  theirs: ["The code that would run", "Koodi, joka ajettaisiin"],
  agreeFile: ["Run this code", "Aja tämä koodi"],
  agreeLink: ["Use this code", "Käytä tätä koodia"],
  refuse: ["No, thanks", "Ei kiitos"],
});
