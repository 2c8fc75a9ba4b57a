import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  title: ["Choose a text to learn from", "Valitse opetusteksti"],
  lead: [
    "A model knows nothing but the text that you give it, and will write in the same style.",
    "Malli tuntee vain sille antamasi tekstin ja kirjoittaa samaan tyyliin.",
  ],
  starters: ["Ready to use", "Valmiit tekstit"],
  own: ["Your own", "Oma teksti"],
  drop: ["Drop files here, or choose them", "Pudota tiedostot tähän tai valitse ne"],
  dropHint: ["They are read in this browser, and not sent anywhere.", "Ne luetaan selaimessa, eikä niitä lähetetä."],
  reading: ["Reading…", "Luetaan…"],
  size: ["{characters} characters", "{characters} merkkiä"],
  excerpt: ["How the text begins", "Tekstin alku"],
  unknown: [
    "There is no dataset called “{name}”. Choose one from the list.",
    "Aineistoa ”{name}” ei ole. Valitse aineisto luettelosta.",
  ],
});
