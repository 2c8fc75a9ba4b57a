import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  prompt: ["Start a text", "Aloita teksti"],
  tokens: ["Tokens", "Tokenit"],
  tokensHint: [
    "The model reads it as tokens. Click one to follow it.",
    "Malli lukee sen tokeneina. Napsauta yhtä seurataksesi sitä.",
  ],
  drawNext: ["Draw the next token", "Arvo seuraava tokeni"],
  branches: ["Other branches", "Muut haarat"],
  route: ["The token’s way", "Tokenin matka"],
  in: ["In", "Sisään"],
  out: ["Out", "Ulos"],
  layer: ["Layer {layer}", "Kerros {layer}"],
  partOf: ["Layer {layer}: {part}", "Kerros {layer}: {part}"],
  guess: ["guess", "arvaus"],
  token: ["Token", "Tokeni"],

  embedding: ["Embedding", "Upotus"],
  embeddingStory: [
    "A model cannot calculate with letters, so it looks {token} up in a table and gets a list of numbers. The same token always gets the same stripes. The numbers began at random, and learning shaped them.",
    "Malli ei osaa laskea kirjaimilla, joten se hakee tokenin {token} taulukosta ja saa listan lukuja. Sama tokeni saa aina samat raidat. Luvut olivat aluksi satunnaisia, ja oppiminen muovasi ne.",
  ],
  row: ["row {id}", "rivi {id}"],
  numbersOf: ["The numbers for {token}", "Tokenin {token} luvut"],
  noTable: ["This model looks its tokens up in no table.", "Tämä malli ei hae tokeneitaan mistään taulukosta."],

  attention: ["Attention", "Huomio"],
  attentionStory: [
    "Now {token} looks back at the tokens before it and takes something from each. A thick line is a lot of attention. Each head looks for something different. Switch one off and watch the bars.",
    "Nyt {token} katsoo aiempia tokeneita ja ottaa jokaiselta jotakin. Paksu viiva on paljon huomiota. Jokainen pää etsii eri asiaa. Sammuta yksi ja katso pylväitä.",
  ],
  head: ["Head {head}", "Pää {head}"],
  looksAt: ["{share} on {token}, {back} back", "{share}: {token}, {back} taaksepäin"],
  looksAtItself: ["{share} on itself", "{share} itseensä"],
  isOn: ["On", "Päällä"],
  isOff: ["Off", "Pois"],
  patterns: [
    "In each small square, a row is one token and its dots are where that token looks. None can look ahead.",
    "Pienissä neliöissä rivi on yksi tokeni, ja sen pisteet kertovat, minne se katsoo. Eteenpäin ei voi katsoa.",
  ],
  how: ["How does a head choose?", "Miten pää valitsee?"],
  howStory: [
    "The token makes a query, a question in numbers. Every token offers a key. The better a key’s stripes match the query’s, the more attention it gets, and the more of its value is taken. These are the best matches among the last 32 tokens.",
    "Tokeni tekee kyselyn, kysymyksen lukuina. Jokainen tokeni tarjoaa avaimen. Mitä paremmin avaimen raidat sopivat kyselyyn, sitä enemmän huomiota se saa ja sitä enemmän sen arvoa otetaan. Tässä ovat parhaat osumat 32 viime tokenista.",
  ],
  howOwn: [
    "This model’s code works attention out in its own way. These get the most among the last 32 tokens.",
    "Tämän mallin koodi laskee huomion omalla tavallaan. Nämä saavat sitä eniten 32 viime tokenista.",
  ],
  back: ["Back", "Etäisyys"],
  query: ["Query of {token}", "Kysely: {token}"],
  key: ["Key", "Avain"],
  value: ["Value", "Arvo"],

  mlp: ["MLP", "MLP"],
  mlpStory: [
    "Now {token} thinks alone. Each square is a neuron that tests its numbers for one pattern. The neurons that find theirs light up and add what they have learnt.",
    "Nyt {token} miettii yksin. Jokainen ruutu on neuroni, joka etsii sen luvuista yhtä kuviota. Kuvionsa löytäneet neuronit syttyvät ja lisäävät sen, mitä ovat oppineet.",
  ],
  neurons: ["Neurons", "Neuronit"],
  firing: ["{on} of {all} are above zero", "{on} / {all} on yli nollan"],
  adds: ["What this adds to the token", "Mitä tämä lisää tokeniin"],
  gives: ["What this makes of the token", "Mitä tämä tekee tokenista"],
  after: ["The token after layer {layer}", "Tokeni kerroksen {layer} jälkeen"],
  other: ["Other", "Muu"],
  otherStory: [
    "This part of the model’s code is neither attention nor an MLP. Here is what it gives for {token}.",
    "Tämä mallin koodin osa ei ole huomio eikä MLP. Tässä on, mitä se antaa tokenille {token}.",
  ],

  guesses: ["Guesses", "Arvaukset"],
  guessesStory: [
    "What if the model had to answer early? Each row is its five best guesses for what follows {token}, with the later layers skipped. Watch the final answer, outlined, climb to the front.",
    "Entä jos mallin olisi vastattava aiemmin? Joka rivillä on sen viisi parasta arvausta tokenin {token} jatkoksi, kun myöhemmät kerrokset ohitetaan. Katso, kuinka kehystetty lopullinen vastaus nousee kärkeen.",
  ],

  chances: ["Chances", "Osuudet"],
  chancesStory: [
    "The last numbers of {token} give every token a score. Softmax turns the scores into chances that add up to 100%. Temperature divides the scores first, and top-p cuts the unlikely ones out. Move the two sliders.",
    "Tokenin {token} viimeiset luvut antavat jokaiselle tokenille pisteet. Softmax muuttaa pisteet todennäköisyyksiksi, joiden summa on 100 %. Lämpötila jakaa pisteet ensin, ja top-p karsii epätodennäköiset. Liikuta liukusäätimiä.",
  ],
  score: ["Score", "Pisteet"],
  softmax: ["Softmax", "Softmax"],
  afterTemperature: ["With temperature", "Lämpötilan kanssa"],
  afterTopP: ["With top-p", "Top-p:n kanssa"],
  cut: ["out", "ulkona"],

  draw: ["Draw", "Arvonta"],
  drawStory: [
    "The model does not simply take its best guess after {token}. It spins a wheel on which each token’s slice is its chance. The winner joins the text, and everything starts again.",
    "Malli ei vain ota parasta arvaustaan tokenin {token} jatkoksi. Se pyöräyttää onnenpyörää, jossa tokenin siivu on sen todennäköisyys. Voittaja liitetään tekstiin, ja kaikki alkaa alusta.",
  ],
  wheel: ["A wheel with a slice for each token", "Onnenpyörä, jossa on siivu jokaiselle tokenille"],
  landed: [
    "The random number is {draw}. The slice of {token} runs from {from} to {to}: a chance of {share}.",
    "Satunnaisluku on {draw}. Tokenin {token} siivu on väli {from}–{to}: todennäköisyys {share}.",
  ],
  add: ["Add it to the text", "Lisää se tekstiin"],
  spin: ["Spin again", "Pyöräytä uudelleen"],

  whatNext: ["What comes next?", "Mitä seuraavaksi?"],
  whatNextHint: ["Click one to go on with it.", "Jatka napsauttamalla yhtä."],
  usually: ["{share} with every head on", "{share}, kun kaikki päät ovat päällä"],
  shifted: [
    "Heads off: {count}. That moved {share} of the chances. The ticks show where the bars were.",
    "Päitä sammutettu: {count}. Todennäköisyydestä siirtyi {share}. Viivat näyttävät, missä pylväät olivat.",
  ],
  nowBest: [
    "That moved {share} of the chances. The best guess is now {token}.",
    "Todennäköisyydestä siirtyi {share}. Paras arvaus on nyt {token}.",
  ],
  allOn: ["Switch all on", "Kaikki päälle"],
  temperature: ["Temperature", "Lämpötila"],
  temperatureHint: ["Low is careful. High is wild.", "Matala on varovainen, korkea villi."],
  topP: ["Top-p", "Top-p"],
  topPHint: [
    "Keeps only the likeliest: now {kept} of {choices} tokens.",
    "Pitää vain todennäköisimmät: nyt {kept} / {choices} tokenia.",
  ],
});
