import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  skip: ["Skip to the content", "Siirry sisältöön"],
  path: ["Main steps", "Päävaiheet"],
  more: ["More", "Lisää"],
  data: ["Data", "Aineisto"],
  model: ["Model", "Malli"],
  train: ["Train", "Kouluta"],
  talk: ["Talk", "Keskustele"],
  tune: ["Fine-tune", "Hienosäätö"],
  inside: ["Look inside", "Katso sisään"],
  next: ["Next: {view}", "Seuraavaksi: {view}"],
  language: ["Language", "Kieli"],
  dark: ["Dark colours", "Tummat värit"],
  starting: ["Starting Python…", "Python käynnistyy…"],
  stopped: ["Python has stopped", "Python on pysähtynyt"],
  runsOn: ["Runs on", "Laite:"],
  privacy: [
    "Your text and your model stay in this browser unless you send them somewhere.",
    "Tekstisi ja mallisi pysyvät tässä selaimessa, ellet itse lähetä niitä muualle.",
  ],
  translation: [
    "The Finnish is machine-translated.",
    "Suomennos on konekäännös. Pythonin virheilmoitukset ovat englanniksi.",
  ],
  noModel: ["There is no model yet", "Mallia ei vielä ole"],
  noModelHint: ["Make one first. It takes only a moment.", "Tee ensin malli. Se vie vain hetken."],
  toTrain: ["Make a model", "Tee malli"],
  toReady: ["Or open a ready one", "Tai avaa valmis malli"],
  models: ["Library", "Kirjasto"],
  dismiss: ["Dismiss", "Sulje"],
  details: ["Details for a bug report", "Tiedot virheraporttia varten"],
  advanced: ["Advanced settings", "Lisäasetukset"],
  unexpected: ["Something went wrong: {cause}", "Jokin meni vikaan: {cause}"],
  crashed: [
    "Python stopped and could not go on ({cause}). Start it again; if that fails, try another browser.",
    "Python pysähtyi eikä voinut jatkaa ({cause}). Käynnistä se uudelleen. Jos se ei auta, kokeile toista selainta.",
  ],
  restart: ["Start again", "Käynnistä uudelleen"],
  unreachable: [
    "The server cannot be reached. Check the connection and try again.",
    "Palvelimeen ei saada yhteyttä. Tarkista yhteys ja yritä uudelleen.",
  ],
  refused: ["The server refused the request (status {status}).", "Palvelin hylkäsi pyynnön (tila {status})."],
  unreadable: [
    "{name} cannot be read. If it is a folder, choose the files inside it.",
    "Tiedostoa {name} ei voi lukea. Jos se on kansio, valitse sen sisältämät tiedostot.",
  ],
  tooLarge: [
    "{name} is {size}, and the limit is {limit}. Choose a smaller file.",
    "Tiedoston {name} koko on {size}, ja raja on {limit}. Valitse pienempi tiedosto.",
  ],
});
