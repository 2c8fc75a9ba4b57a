import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  device: ["Device", "Laite"],
  notAsAsked: [
    "{asked} cannot be used here, so {used} does the work.",
    "{asked} ei toimi tässä, joten työn tekee {used}.",
  ],
  why: ["See why", "Katso syy"],
  download: ["Download the model", "Lataa malli koneelle"],
  full: [
    "The browser’s storage is full, so your model is not being saved. Download it, or delete old saves on the Device page.",
    "Selaimen tallennustila on täynnä, joten malliasi ei tallenneta. Lataa se koneelle tai poista vanhoja tallennuksia Laite-sivulla.",
  ],
  refused: [
    "This browser does not let the page store anything, so your model is not being saved. Download it before you leave.",
    "Tämä selain ei anna sivun tallentaa mitään, joten malliasi ei tallenneta. Lataa se koneelle ennen kuin poistut.",
  ],
  newer: [
    "A newer ChalkLM has used this browser’s storage, so your model is not being saved. Download it before you leave.",
    "Uudempi ChalkLM on käyttänyt selaimen tallennustilaa, joten malliasi ei tallenneta. Lataa se koneelle ennen kuin poistut.",
  ],
  damaged: [
    "That save is damaged, or was made by a newer ChalkLM. The Device page lists the others.",
    "Tallennus on vioittunut tai tehty uudemmalla ChalkLM:llä. Muut tallennukset ovat Laite-sivulla.",
  ],
  discarded: [
    "A setting or a draft that this browser had stored was damaged, so it has been reset.",
    "Selaimeen tallennettu asetus tai luonnos oli vioittunut, joten se nollattiin.",
  ],
  tooLarge: [
    "This model is too large to be saved automatically. If you change it, download it before you leave.",
    "Tämä malli on liian suuri automaattisesti tallennettavaksi. Jos muutat sitä, lataa se koneelle ennen kuin poistut.",
  ],
  restored: ["{name} is back, as it was saved at step {step}.", "{name} on palautettu askeleen {step} tallennuksesta."],
  offer: ["This browser has {name}, saved at step {step}.", "Selaimessa on tallessa {name}, askeleelta {step}."],
  bringBack: ["Bring it back", "Palauta se"],
  gone: [
    "That save has been deleted. The Device page lists the others.",
    "Tallennus on poistettu. Muut tallennukset ovat Laite-sivulla.",
  ],
  deviceLost: [
    "The graphics card stopped answering, so it was started again.",
    "Näytönohjain lakkasi vastaamasta, joten se käynnistettiin uudelleen.",
  ],
  workerLost: ["Python stopped, so it was started again.", "Python pysähtyi, joten se käynnistettiin uudelleen."],
  onProcessor: [
    "This runs on the processor, not on a graphics card, so only small models are quick.",
    "Laskenta tapahtuu suorittimella eikä näytönohjaimella, joten vain pienet mallit ovat nopeita.",
  ],
  onWebGL: [
    "This runs on WebGL2, which is slower than WebGPU.",
    "Laskenta tapahtuu WebGL2:lla, joka on WebGPU:ta hitaampi.",
  ],
  more: ["Why, and how to get something faster", "Miksi, ja miten saat lisää vauhtia"],
});
