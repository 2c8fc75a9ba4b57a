import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  joinTitle: ["Join your class", "Liity luokkaasi"],
  joinLead: ["You need no account and no e-mail address.", "Et tarvitse tiliä etkä sähköpostiosoitetta."],
  noServer: [
    "Classes need a ChalkLM server, and none answers at this address. Ask your teacher for the class's address.",
    "Luokat tarvitsevat ChalkLM-palvelimen, eikä tässä osoitteessa vastaa sellaista. Kysy luokan osoite opettajalta.",
  ],
  firstTime: ["First time here", "Ensimmäistä kertaa täällä"],
  joinCode: ["Join code", "Liittymiskoodi"],
  nickname: ["Nickname", "Nimimerkki"],
  nicknameHint: [
    "The whole class will see it. It need not be your real name.",
    "Koko luokka näkee sen. Sen ei tarvitse olla oikea nimesi.",
  ],
  join: ["Join", "Liity"],
  seenBriefly: [
    "Once you join, your teacher sees how your training goes, a sample of your model's writing, and what you hand in or back up.",
    "Kun liityt, opettaja näkee koulutuksesi edistymisen, näytteen mallisi tekstistä sekä palautuksesi ja varmuuskopiosi.",
  ],
  beenBefore: ["Been here before", "Olen ollut täällä ennenkin"],
  personalCode: ["Personal code", "Oma koodi"],
  comeBackHint: [
    "The one that you wrote down. If it is lost, your teacher can give you a new one.",
    "Se, jonka kirjoitit muistiin. Jos se on hukassa, opettaja voi antaa uuden.",
  ],
  comeBack: ["Come back", "Palaa luokkaan"],
  alone: ["Go on without a class", "Jatka ilman luokkaa"],
  iTeach: ["I am the teacher", "Olen opettaja"],

  welcome: ["Welcome, {name}", "Tervetuloa, {name}"],
  memberLead: [
    "Write your code down, then go to the lesson.",
    "Kirjoita koodisi muistiin ja siirry sitten oppitunnille.",
  ],
  alreadyIn: [
    "This browser is already in a class. To join another, or as someone else, leave first.",
    "Tämä selain on jo luokassa. Poistu ensin, jos haluat liittyä toiseen luokkaan tai toisena oppilaana.",
  ],
  writeDown: [
    "Write it down, and show it to nobody. With it you get your place and your backup back on any laptop.",
    "Kirjoita se muistiin äläkä näytä sitä muille. Sillä saat paikkasi ja varmuuskopiosi takaisin millä tahansa koneella.",
  ],
  lesson: ["The lesson", "Oppitunti"],
  lessonHint: [
    "Whatever your teacher shares is set up for you by itself.",
    "Kaikki, mitä opettaja jakaa, tulee käyttöösi itsestään.",
  ],
  toLesson: ["Go to the lesson", "Siirry oppitunnille"],
  resetLesson: ["Go back to the lesson's text and settings", "Palaa oppitunnin tekstiin ja asetuksiin"],
  yourClass: ["Your class", "Luokkasi"],
  startingModel: ["The starting model", "Aloitusmalli"],
  fromStart: ["Train goes on from your teacher's model", "Koulutus jatkuu opettajan mallista"],
  takeText: ["Use the lesson's text", "Käytä oppitunnin tekstiä"],
  lessonWaits: [
    "The lesson has changed. You get it when this run ends.",
    "Oppitunti on muuttunut. Saat sen, kun tämä ajo päättyy.",
  ],
  offline: [
    "No connection to the class just now. You can go on working.",
    "Luokkaan ei juuri nyt ole yhteyttä. Voit jatkaa työskentelyä.",
  ],
  removed: [
    "This browser is no longer in {name}: the teacher removed you or deleted the class, or your personal code was used or renewed elsewhere. Your work here is kept.",
    "Tämä selain ei ole enää luokassa {name}: opettaja poisti sinut tai luokan, tai oma koodisi käytettiin tai uusittiin muualla. Työsi säilyy tässä selaimessa.",
  ],
  joinAgain: ["Join again", "Liity uudelleen"],

  handIn: ["Hand in", "Palauta"],
  sending: ["Sending your hand-in…", "Palautusta lähetetään…"],
  willRetry: [
    "Your hand-in has not arrived yet. It is kept here, and sent again by itself.",
    "Palautuksesi ei ole vielä perillä. Se on tallessa ja lähetetään uudelleen itsestään.",
  ],
  giveUp: ["Stop trying", "Lopeta yrittäminen"],
  handedIn: ["Your teacher has your hand-in.", "Opettaja on saanut palautuksesi."],
  handInRefused: ["Your hand-in was refused. {cause}", "Palautuksesi hylättiin. {cause}"],

  backup: ["Backup", "Varmuuskopio"],
  backupHint: [
    "School laptops get wiped. A backup keeps your model, your own text, your settings and your code with the class.",
    "Koulun koneet tyhjennetään. Varmuuskopio säilyttää mallisi, oman tekstisi, asetuksesi ja koodisi luokassa.",
  ],
  hasBackup: [
    "The class keeps a backup of your model, text, settings and code. A new one takes its place.",
    "Luokassa on varmuuskopio mallistasi, tekstistäsi, asetuksistasi ja koodistasi. Uusi kopio korvaa sen.",
  ],
  backUp: ["Back up my work", "Varmuuskopioi työni"],
  restore: ["Restore my backup", "Tuo varmuuskopioni takaisin"],
  erase: ["Delete the backup", "Poista varmuuskopio"],
  sureErase: ["Delete your backup from the class for good?", "Poistetaanko varmuuskopiosi luokasta pysyvästi?"],
  sureRestore: [
    "Your backup will take the place of the model and the text that you have in hand. Go on?",
    "Varmuuskopio korvaa nykyisen mallisi ja tekstisi. Jatketaanko?",
  ],
  replaceBackup: [
    "You have an earlier backup that has not been restored on this page. Replace it for good?",
    "Sinulla on aiempi varmuuskopio, jota ei ole tuotu tälle sivulle. Korvataanko se pysyvästi?",
  ],
  backedUp: ["Your work is backed up.", "Työsi on varmuuskopioitu."],
  restored: ["Your backup is restored.", "Varmuuskopiosi on tuotu takaisin."],
  noBackup: ["You have no backup in this class.", "Sinulla ei ole varmuuskopiota tässä luokassa."],
  newerBackup: [
    "A newer ChalkLM made this backup. Reload the page.",
    "Tämän varmuuskopion teki uudempi ChalkLM. Lataa sivu uudelleen.",
  ],
  tooManyFiles: [
    "A backup holds up to {most} text files. Put yours in one zip, and choose that as your text.",
    "Varmuuskopioon mahtuu enintään {most} tekstitiedostoa. Pakkaa ne yhteen zip-tiedostoon ja valitse se tekstiksesi.",
  ],
  partGone: ["A part of your backup has been deleted: {what}.", "Osa varmuuskopiostasi on poistettu: {what}."],
  text: ["the text", "teksti"],
  model: ["the model", "malli"],
  conversations: ["the conversations", "keskustelut"],
  yourBackup: ["Your backup", "Varmuuskopiosi"],
  backupTerms: [
    "It has not been run. If you agree, it goes into the editor, and runs in the sandbox when you check or train it.",
    "Koodia ei ole ajettu. Jos hyväksyt, se siirtyy editoriin ja ajetaan hiekkalaatikossa, kun tarkistat tai koulutat sen.",
  ],
  toEditor: ["Put it in the editor", "Siirrä se editoriin"],

  myFiles: ["My files", "Omat tiedostot"],
  noFiles: [
    "You have not handed in or backed up anything yet.",
    "Et ole vielä palauttanut tai varmuuskopioinut mitään.",
  ],
  file: ["File", "Tiedosto"],
  purpose: ["Kind", "Laji"],
  aBackup: ["Backup", "Varmuuskopio"],
  aHandIn: ["Hand-in", "Palautus"],
  step: ["Step", "Askel"],
  score: ["Bits per byte", "Bittiä tavua kohti"],
  size: ["Size", "Koko"],
  parameters: ["Parameters", "Parametreja"],
  edited: ["edited code", "muokattu koodi"],
  actions: ["Actions", "Toiminnot"],
  open: ["Open", "Avaa"],
  download: ["Download", "Lataa"],
  delete: ["Delete", "Poista"],
  sureDelete: ["Delete {name} from the class for good?", "Poistetaanko {name} luokasta pysyvästi?"],
  gallery: ["Class gallery", "Luokan galleria"],
  emptyGallery: ["Your teacher has not published any models yet.", "Opettaja ei ole vielä julkaissut malleja."],

  sent: ["What is sent", "Mitä lähetetään"],
  sentHint: [
    "This report goes to your teacher's board every few seconds, with your nickname. The sample, which can echo your text, and the error message show there only if your teacher reveals them.",
    "Tämä raportti menee opettajan taululle muutaman sekunnin välein nimimerkkisi kanssa. Näyte, joka voi toistaa tekstiäsi, ja virheilmoitus näkyvät siellä vain, jos opettaja paljastaa ne.",
  ],
  lastReport: ["The last report", "Viimeisin raportti"],
  filesSeen: [
    "Nothing else is sent unless you hand it in or back it up. Your teacher can see both, and can show a hand-in to the class.",
    "Muuta ei lähetetä, ellet palauta tai varmuuskopioi sitä. Opettaja näkee molemmat ja voi näyttää palautuksen luokalle.",
  ],

  sharedLaptop: ["Is this laptop shared?", "Käyttävätkö muutkin tätä konetta?"],
  leaveHint: [
    "Leave when you are done, so that the next person is not taken for you. Your hand-ins and your backup stay with the class.",
    "Poistu lopuksi, ettei seuraavaa käyttäjää luulla sinuksi. Palautuksesi ja varmuuskopiosi säilyvät luokassa.",
  ],
  leave: ["Leave the class on this laptop", "Poistu luokasta tällä koneella"],
  sureLeave: [
    "To come back you will need your personal code, {code}. Leave now?",
    "Palataksesi tarvitset oman koodisi {code}. Poistutaanko nyt?",
  ],
  unsentLost: [
    "A hand-in has not arrived yet, and will not be sent.",
    "Palautus ei ole vielä perillä, eikä sitä lähetetä.",
  ],
});
