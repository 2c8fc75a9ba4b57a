import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  device: "Device",
  notAsAsked: "{asked} cannot be used here, so {used} does the work.",
  why: "See why",
  download: "Download the model",
  full: "The browser’s storage is full, so some of your work is not being saved. Download your model, or delete old ones in Library.",
  refused:
    "This browser does not let the page store anything, so your work is not being saved. Download it before you leave.",
  newer:
    "A newer ChalkLM has used this browser’s storage, so your work is not being saved. Download it before you leave.",
  damaged: "That model is damaged, or was saved by a newer ChalkLM. Library lists the others.",
  discarded: "A setting or a draft that this browser had stored was damaged, so it has been reset.",
  tooLarge: "This model is too large to be saved automatically. If you change it, download it before you leave.",
  restored: "{name} is back, as it was saved at step {step}.",
  offer: "This browser has {name}, saved at step {step}.",
  bringBack: "Bring it back",
  gone: "That model has been deleted. Library lists the others.",
  deviceLost: "The graphics card stopped answering, so it was started again.",
  workerLost: "Python stopped, so it was started again.",
  onProcessor: "This runs on the processor, not on a graphics card, so only small models are quick.",
  onWebGL: "This runs on WebGL2, which is slower than WebGPU.",
  more: "Why, and how to get something faster",
  endedTab:
    "The browser ended this tab while {name} was being brought back, perhaps for lack of memory. It is safe in My models. Close other tabs before you try again.",
  tunedName: "{name} tuned",
  unreadable: "Some of what is stored here ({count}) is damaged, or was made by a newer ChalkLM, so it is not listed.",
  deleteUnreadable: "Delete those",
  sureUnreadable: "Delete them for good? A newer ChalkLM may be able to open them.",
  undone: "{earlier} is in hand again. {name} stays in My models, with all its adapters.",
  sureUndo: "{name} is too large for My models, so its fine-tuning and any adapter added since will be gone. Undo it?",
});
