/** Each FEATURE.generated.ts beside this file adds its commands and events, from chalklm/commands/FEATURE.py. */

// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Commands {}

// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Events {}

export type Arguments<Name extends keyof Commands> = Commands[Name]["arguments"];
export type Result<Name extends keyof Commands> = Commands[Name]["result"];
