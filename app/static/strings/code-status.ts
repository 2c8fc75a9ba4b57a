/** What the page says of edited code outside the editor. */
import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  name: ["Python", "Python"],
  edited: ["Edited Python", "Muokattu Python"],
  mistake: ["The edited Python has a mistake: {text}", "Muokatussa Python-koodissa on virhe: {text}"],
  mistakeAt: [
    "The edited Python has a mistake at line {line}: {text}",
    "Muokatussa Python-koodissa on virhe rivillä {line}: {text}",
  ],
  noExample: [
    "There is no example called {name}. Choose one in the Python view.",
    "Esimerkkiä {name} ei ole. Valitse esimerkki Python-näkymässä.",
  ],
  badLink: [
    "The code in this link is damaged. Ask for the link again.",
    "Linkin koodi on vioittunut. Pyydä linkki uudelleen.",
  ],
  stopFirst: ["A model is learning. Stop it first.", "Malli oppii parhaillaan. Pysäytä se ensin."],
  meanwhile: [
    "Edited Python ran while the model was being opened. Open the model again.",
    "Muokattua Python-koodia ajettiin, kun mallia avattiin. Avaa malli uudelleen.",
  ],
  stuck: [
    "Python has not answered for a while, and may be in an endless loop. If you stop it, your code is kept and your model comes back from its last autosave.",
    "Python ei ole vastannut vähään aikaan ja voi olla ikuisessa silmukassa. Jos pysäytät sen, koodisi säilyy ja mallisi palautetaan viimeisimmästä automaattitallennuksesta.",
  ],
  stopPython: ["Stop Python", "Pysäytä Python"],
  stopped: ["Python was stopped and started again.", "Python pysäytettiin ja käynnistettiin uudelleen."],
  invitation: [
    "This model is one short Python file, and you can change it.",
    "Tämä malli on yksi lyhyt Python-tiedosto, ja voit muuttaa sitä.",
  ],
  applied: ["The next run uses your edited Python.", "Seuraava ajo käyttää muokkaamaasi Python-koodia."],
  unchecked: [
    "Your latest edits to the Python show here once they have been checked.",
    "Viimeisimmät Python-muutoksesi näkyvät täällä, kun ne on tarkistettu.",
  ],
  open: ["Change the Python", "Muuta Python-koodia"],
});
