import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  title: ["Bring a model in, or take yours out", "Tuo malli tai vie omasi"],
  lead: [
    "A model that you open takes the place of the one in hand. You can talk to it, look inside it and fine-tune it.",
    "Avaamasi malli korvaa nykyisen. Voit jutella sen kanssa, katsoa sen sisään ja hienosäätää sitä.",
  ],
  busy: [
    "A model is learning. Stop it before you open another.",
    "Malli oppii juuri. Pysäytä se ennen kuin avaat toisen.",
  ],
  ready: ["Ready to talk", "Valmiita juttelemaan"],
  helper: ["Helper", "Apuri"],
  helperHint: [
    "A tiny chat model. Try “What is 27 + 15?”, “Give me a name beginning with K” or “Tell me about the sea”.",
    "Pieni keskustelumalli, joka osaa vain englantia. Kokeile ”What is 27 + 15?”, ”Give me a name beginning with K” tai ”Tell me about the sea”.",
  ],
  whale: ["Whale", "Valas"],
  whaleHint: [
    "It has read Moby-Dick and nothing else. Begin a sentence, and it goes on in Melville's manner.",
    "Se on lukenut vain Moby-Dickin. Aloita lause englanniksi, niin se jatkaa Melvillen tyyliin.",
  ],
  distilgpt2: ["DistilGPT-2", "DistilGPT-2"],
  distilgpt2Hint: [
    "A real model of 82 million parameters, and a download of 350 MB from Hugging Face. It learned from the web, and can write things unfit for a class.",
    "Oikea 82 miljoonan parametrin malli, 350 Mt:n lataus Hugging Facesta. Se on oppinut verkosta ja voi kirjoittaa oppitunnille sopimattomia asioita.",
  ],
  talkTo: ["Talk to {name}", "Juttele: {name}"],
  fromComputer: ["From this computer", "Tältä koneelta"],
  files: ["Choose or drop a model's files", "Valitse tai pudota mallin tiedostot"],
  filesHint: [
    "A zip from ChalkLM or @genai-fi/nanogpt, or the files of a GPT-2 model",
    "ChalkLM:n tai @genai-fi/nanogpt:n zip tai GPT-2-mallin tiedostot",
  ],
  folder: ["Choose a folder", "Valitse kansio"],
  chosenFiles: ["your model", "mallisi"],
  fromWeb: ["From the web", "Verkosta"],
  address: ["Address or Hugging Face repository", "Osoite tai Hugging Face -tietovarasto"],
  addressHint: [
    "A repository is kept in this browser, so it is downloaded only once.",
    "Tietovarasto säilyy tässä selaimessa, joten se ladataan vain kerran.",
  ],
  fetch: ["Fetch and open", "Hae ja avaa"],
  kept: ["Kept in this browser", "Tallessa tässä selaimessa"],
  open: ["Open", "Avaa"],
  remove: ["Remove", "Poista"],
  opened: ["Opened {name}.", "{name} avattiin."],
  needsBase: [
    "{name} holds only changes to the model at {url}. Fetch that model only if you trust the address.",
    "{name} sisältää vain muutokset malliin, joka on osoitteessa {url}. Hae se vain, jos luotat osoitteeseen.",
  ],
  linkNames: [
    "This link names the model at {url}. Fetch it only if you trust the address.",
    "Tämä linkki viittaa malliin osoitteessa {url}. Hae se vain, jos luotat osoitteeseen.",
  ],
  agree: ["Fetch it", "Hae se"],
  absent: ["There is no model at {url}. Check the address.", "Osoitteessa {url} ei ole mallia. Tarkista osoite."],
  failed: [
    "The download of {url} failed. Check the connection. If the site does not let other pages read it, save the file and open it from this computer.",
    "Osoitteen {url} lataus epäonnistui. Tarkista yhteys. Jos sivusto ei anna muiden sivujen lukea tiedostoa, tallenna se ja avaa se tältä koneelta.",
  ],
  refused: [
    "The download of {url} was refused (status {status}). Check the address, or try again later.",
    "Osoitteen {url} lataus evättiin (tila {status}). Tarkista osoite tai yritä myöhemmin.",
  ],
  stalled: [
    "The download of {url} stopped. Check the connection and try again.",
    "Osoitteen {url} lataus pysähtyi. Tarkista yhteys ja yritä uudelleen.",
  ],
  tooLarge: [
    "{url} is larger than the limit of {limit}. Choose a smaller model.",
    "{url} ylittää rajan {limit}. Valitse pienempi malli.",
  ],
  notKept: [
    "The browser has no room to keep {name}, so it will be downloaded again next time.",
    "Selaimessa ei ole tilaa mallille {name}, joten se ladataan ensi kerralla uudelleen.",
  ],
  export: ["Take “{name}” to another tool", "Vie ”{name}” toiseen työkaluun"],
  exportFor: ["Export for {tool}", "Vie: {tool}"],
  transformers: ["transformers", "transformers"],
  transformersHint: [
    "Unzip it, and PyTorch loads it as {architecture} with its tokeniser, ready to go on learning on larger machines.",
    "Pura zip, niin PyTorch lataa sen luokkana {architecture} tokenisoijineen, ja oppiminen voi jatkua isommilla koneilla.",
  ],
  genai: ["@genai-fi/nanogpt", "@genai-fi/nanogpt"],
  genaiHint: [
    "A zip that the Generation AI project's library opens as {architecture}.",
    "Zip, jonka Generation AI -hankkeen kirjasto avaa mallina {architecture}.",
  ],
  half: ["Half the size (f16)", "Puolet pienempänä (f16)"],
});
