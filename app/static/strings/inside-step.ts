import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  stages: ["The stages of a step", "Askeleen vaiheet"],
  rehearsal: [
    "This is a rehearsal of step {step}. Looking changes nothing.",
    "Tämä on askeleen {step} harjoitus. Katsominen ei muuta mitään.",
  ],
  finished: [
    "The run has finished, so this rehearses one more step at a tenth of its peak rate. Looking changes nothing.",
    "Ajo on päättynyt, joten tässä harjoitellaan yhtä lisäaskelta kymmenesosalla huippunopeudesta. Katsominen ei muuta mitään.",
  ],
  partly: [
    "There is memory for {rows} of the batch’s {batch} texts.",
    "Muistia riittää {rows} tekstille; erässä on {batch}.",
  ],
  another: ["Another batch", "Toinen erä"],
  take: ["Take this step", "Ota tämä askel"],

  batch: ["Batch", "Erä"],
  batchStory: [
    "A step begins with {texts} pieces of your text, cut out at random, each {window} tokens long. Nobody has to mark the right answers: the answer is always the token that comes next.",
    "Askel alkaa tekstistäsi satunnaisesti leikatuilla pätkillä. Niitä on {texts}, ja kussakin on {window} tokenia. Oikeita vastauksia ei tarvitse merkitä: vastaus on aina seuraava tokeni.",
  ],
  pick: ["Here is how some begin. Pick one to follow.", "Näin muutama alkaa. Valitse yksi seurattavaksi."],

  prediction: ["Prediction", "Ennuste"],
  predictionStory: [
    "The model guesses every token from the ones before it: {guesses} guesses at once. Under each real token is the model’s first choice for that place.",
    "Malli arvaa jokaisen tokenin edellisten perusteella: {guesses} arvausta kerralla. Jokaisen oikean tokenin alla on mallin ykkösvalinta siihen kohtaan.",
  ],
  guessCount: ["{guesses} guesses", "{guesses} arvausta"],
  truth: ["text", "teksti"],
  guess: ["guess", "arvaus"],
  rightCount: ["{right} of these {all} guesses are right.", "Näistä {all} arvauksesta {right} on oikein."],

  loss: ["Loss", "Häviö"],
  lossStory: [
    "Each guess is scored by the chance that it gave the real token. 100% costs 0, 37% costs 1, and 1% costs 4.6. The average of all these bars is the loss, the one number that learning tries to lower.",
    "Arvaus pisteytetään sen mukaan, minkä todennäköisyyden se antoi oikealle tokenille. 100 % maksaa 0, 37 % maksaa 1 ja 1 % maksaa 4,6. Kaikkien pylväiden keskiarvo on häviö, jota oppiminen yrittää pienentää.",
  ],
  lossOf: ["{token}: chance {share}, loss {was}", "{token}: todennäköisyys {share}, häviö {was}"],
  lossChange: ["{token}: loss {was}, then {now}", "{token}: häviö {was}, sitten {now}"],
  ignored: ["{token}: not counted", "{token}: ei lasketa"],
  lossBefore: ["each token’s loss before the update", "tokenin häviö ennen päivitystä"],
  lossAfter: ["and after it", "ja sen jälkeen"],

  gradients: ["Gradients", "Gradientit"],
  gradientsStory: [
    "Which weights are to blame? Working backwards from the loss, the model finds a gradient for every weight: how much the loss would rise if that weight grew a little.",
    "Mitkä painot ovat syyllisiä? Häviöstä taaksepäin kulkien malli laskee jokaiselle painolle gradientin: paljonko häviö kasvaisi, jos paino kasvaisi hieman.",
  ],
  backwards: ["The usual gradient, from the loss backwards", "Tyypillinen gradientti häviöstä taaksepäin"],
  corner: ["The top left corner of", "Vasen yläkulma taulukosta"],
  weights: ["Weights", "Painot"],
  goDown: [
    "The ringed weight (row {row}, column {column}) has a gradient above zero, so making it smaller would lower the loss.",
    "Kehystetyn painon (rivi {row}, sarake {column}) gradientti on yli nollan, joten painon pienentäminen laskisi häviötä.",
  ],
  goUp: [
    "The ringed weight (row {row}, column {column}) has a gradient below zero, so making it larger would lower the loss.",
    "Kehystetyn painon (rivi {row}, sarake {column}) gradientti on alle nollan, joten painon kasvattaminen laskisi häviötä.",
  ],
  stay: ["These weights made no difference to this batch.", "Nämä painot eivät vaikuttaneet tähän erään."],

  update: ["Update", "Päivitys"],
  updateStory: [
    "The optimiser blends these gradients with earlier ones and nudges every weight against them. The learning rate, now {rate}, says how far. Then the same texts should cost a little less.",
    "Optimoija yhdistää nämä gradientit aiempiin ja tönäisee jokaista painoa niitä vastaan. Oppimisnopeus, nyt {rate}, määrää kuinka pitkälle. Sen jälkeen samojen tekstien pitäisi maksaa hieman vähemmän.",
  ],
  outvoted: [
    "That weight goes the other way than this batch wants: earlier batches and the other weights have a say too.",
    "Tuo paino liikkuu eri suuntaan kuin tämä erä haluaisi: myös aiemmat erät ja muut painot vaikuttavat.",
  ],
  change: ["Change", "Muutos"],
  newWeights: ["New weights", "Uudet painot"],
  magnified: [
    "The change is tiny, so its colours are magnified. Under each picture is the ringed number.",
    "Muutos on pieni, joten sen värit on vahvistettu. Kuvan alla on kehystetty luku.",
  ],

  statistics: ["Weights and gradients by layer", "Painot ja gradientit kerroksittain"],
  statisticsStory: [
    "“Usual” is the root mean square. A layer with almost no gradient is not learning, and weights that grow and grow mean that the rate is too high.",
    "”Tyypillinen” on neliöllinen keskiarvo. Kerros, jolla ei ole juuri gradienttia, ei opi. Jatkuvasti kasvavat painot kertovat liian suuresta oppimisnopeudesta.",
  ],
  each: ["Each table of weights", "Jokainen painotaulukko"],
  part: ["Part", "Osa"],
  count: ["Weights", "Painoja"],
  usualWeight: ["Usual weight", "Tyypillinen paino"],
  usualGradient: ["Usual gradient", "Tyypillinen gradientti"],
  largest: ["Largest weight", "Suurin paino"],
  moves: ["Moves by", "Muuttuu"],
  layer: ["Layer {layer}", "Kerros {layer}"],
  embedding: ["Embedding", "Upotus"],
  positions: ["Positions", "Paikat"],
  head: ["Scores", "Pisteet"],
});
