import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  stages: "The stages of a step",
  preview: "This is a preview of step {step}. Looking changes nothing.",
  finished:
    "The run has finished, so this previews one more step at a tenth of its peak learning rate. Looking changes nothing.",
  partly: "There is memory for {rows} of the batch’s {batch} texts.",
  another: "Another batch",
  take: "Take this step",

  batch: "Batch",
  batchStory:
    "A step begins with {texts} pieces of your text, cut out at random, each {window} tokens long. Nobody has to mark the right answers: the answer is always the token that comes next.",
  pick: "Here is how some begin. Pick one to follow.",

  prediction: "Prediction",
  predictionStory:
    "The model guesses every token from the ones before it: {guesses} guesses at once. Under each real token is the model’s first choice for that place.",
  guessCount: "{guesses} guesses",
  truth: "text",
  guess: "guess",
  rightCount: "{right} of these {all} guesses are right.",

  loss: "Loss",
  lossStory:
    "Each guess is scored by the probability that it gave the real token. 100% costs 0, 37% costs 1, and 1% costs 4.6. The average of all these bars is the loss, the one number that learning tries to lower.",
  lossOf: "{token}: probability {share}, loss {was}",
  lossChange: "{token}: loss {was}, then {now}",
  ignored: "{token}: not counted",
  lossBefore: "each token’s loss before the update",
  lossAfter: "and after it",

  gradients: "Gradients",
  gradientsStory:
    "Which weights are to blame? Working backwards from the loss, the model finds a gradient for every weight: how much the loss would rise if that weight grew a little.",
  backwards: "The usual gradient, from the loss backwards",
  corner: "The top left corner of",
  weights: "Weights",
  goDown:
    "The ringed weight (row {row}, column {column}) has a gradient above zero, so making it smaller would lower the loss.",
  goUp: "The ringed weight (row {row}, column {column}) has a gradient below zero, so making it larger would lower the loss.",
  stay: "These weights made no difference to this batch.",

  update: "Update",
  updateStory:
    "The optimiser blends these gradients with earlier ones and nudges every weight against them. The learning rate, now {rate}, says how far. Then the same texts should cost a little less.",
  outvoted:
    "That weight goes the other way than this batch wants: earlier batches and the other weights have a say too.",
  change: "Change",
  newWeights: "New weights",
  magnified: "The change is tiny, so its colours are magnified. Under each picture is the ringed number.",

  statistics: "Weights and gradients by layer",
  statisticsStory:
    "“Usual” is the root mean square. A layer with almost no gradient is not learning, and weights that grow and grow mean that the rate is too high.",
  each: "Each table of weights",
  part: "Part",
  count: "Weights",
  usualWeight: "Usual weight",
  usualGradient: "Usual gradient",
  largest: "Largest weight",
  moves: "Moves by",
  layer: "Layer {layer}",
  embedding: "Embedding",
  positions: "Positions",
  head: "Logits",
});
