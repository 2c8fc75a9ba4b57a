import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  wattHours: ["{amount} Wh", "{amount} Wh"],
  used: [
    "Energy so far: about {energy}, if this computer draws {watts} W. That would light a {lamp} W lamp for {time}.",
    "Energiaa on kulunut noin {energy}, jos tietokoneen teho on {watts} W. Sillä {lamp} W:n lamppu palaisi {time}.",
  ],
  toCompare: ["Compare runs", "Vertaa ajoja"],
  link: ["Link to these settings", "Linkki näihin asetuksiin"],
  linkHint: [
    "It holds the choice of text, the settings and the seed of the next run.",
    "Siinä ovat seuraavan ajon tekstivalinta, asetukset ja siemenluku.",
  ],
  linkOwnFiles: [
    "It holds the settings and the seed of the next run. Your own files are not in it: send them too.",
    "Siinä ovat seuraavan ajon asetukset ja siemenluku. Omat tiedostosi eivät ole mukana: lähetä nekin.",
  ],
  linkNoCode: [
    "Your edited Python is not in it: the editor makes a link of its own.",
    "Muokkaamasi Python ei ole mukana: editori tekee oman linkkinsä.",
  ],
  copy: ["Copy the link", "Kopioi linkki"],
  copied: ["Copied.", "Kopioitu."],
  copyByHand: ["The link is selected. Copy it with Ctrl+C or ⌘C.", "Linkki on valittu. Kopioi se: Ctrl+C tai ⌘C."],
});
