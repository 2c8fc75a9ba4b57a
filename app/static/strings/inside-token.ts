import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  prompt: "Start a text",
  tokens: "Tokens",
  tokensHint: "The model reads it as tokens. Click one to follow it.",
  drawNext: "Draw the next token",
  branches: "Other branches",
  route: "The token’s way",
  in: "In",
  out: "Out",
  layer: "Layer {layer}",
  partOf: "Layer {layer}: {part}",
  guess: "guess",
  token: "Token",

  embedding: "Embedding",
  embeddingStory:
    "A model cannot calculate with letters, so it looks {token} up in a table and gets a list of numbers, its embedding. The same token always gets the same stripes. The numbers began at random, and learning shaped them.",
  row: "row {id}",
  numbersOf: "The numbers for {token}",
  noTable: "This model looks its tokens up in no table.",

  attention: "Attention",
  attentionStory:
    "Now {token} looks back at the tokens before it and takes something from each. A thick line is a lot of attention. Each head looks for something different. Switch one off, which is called an ablation, and watch the bars.",
  head: "Head {head}",
  looksAt: "{share} on {token}, {back} back",
  looksAtItself: "{share} on itself",
  isOn: "On",
  isOff: "Off",
  patterns: "In each small square, a row is one token and its dots are where that token looks. None can look ahead.",
  how: "How does a head choose?",
  howStory:
    "The token makes a query, a question in numbers. Every token offers a key. The better a key’s stripes match the query’s, the more attention it gets, and the more of its value is taken. These are the best matches among the last 32 tokens.",
  howOwn: "This model’s code works attention out in its own way. These get the most among the last 32 tokens.",
  distance: "Back",
  query: "Query of {token}",
  key: "Key",
  value: "Value",

  mlp: "MLP",
  mlpStory:
    "Now {token} thinks alone. Each square is a neuron that tests its numbers for one pattern. The neurons that find theirs light up and add what they have learnt.",
  neurons: "Neurons",
  firing: "{on} of {all} are above zero",
  adds: "What this adds to the token",
  gives: "What this makes of the token",
  after: "The token after layer {layer}",
  other: "Other",
  otherStory: "This part of the model’s code is neither attention nor an MLP. Here is what it gives for {token}.",

  guesses: "Guesses",
  guessesStory:
    "What if the model had to answer early? Each row is its five best guesses for what follows {token}, with the later layers skipped. Watch the final answer, outlined, climb to the front.",

  probabilities: "Probabilities",
  probabilitiesStory:
    "The last numbers of {token} give every token a logit, which is a score. Softmax turns the logits into probabilities that add up to 100%. Temperature divides the logits first, and top-p cuts the unlikely ones out. Move the two sliders.",
  logit: "Logit",
  softmax: "Softmax",
  afterTemperature: "With temperature",
  afterTopP: "With top-p",
  cut: "out",

  draw: "Draw",
  drawStory:
    "The model does not simply take its best guess after {token}. It spins a wheel on which each token’s slice is its probability. The winner joins the text, and everything starts again.",
  wheel: "A wheel with a slice for each token",
  landed: "The random number is {draw}. The slice of {token} runs from {from} to {to}: a probability of {share}.",
  add: "Add it to the text",
  spin: "Spin again",

  whatNext: "What comes next?",
  whatNextHint: "Click one to go on with it.",
  usually: "{share} with every head on",
  shifted: "Heads off: {count}. That moved {share} of the probability. The ticks show where the bars were.",
  nowBest: "That moved {share} of the probability. The best guess is now {token}.",
  allOn: "Switch all on",
  temperature: "Temperature",
  temperatureHint: "Low is careful. High is wild.",
  topP: "Top-p",
  topPHint: "Keeps only the likeliest: now {kept} of {choices} tokens.",
});
