/** Where a teacher's classes are kept. Teach's pages are the same over a server's register and this browser's own. */
import type { Class, File as StoredFile, Marking, Seat } from "../../store/api.generated.ts";
import type { Kind } from "../../store/api.ts";
import type { Dataset } from "../../store/data.ts";

export interface Register {
  classes(): Promise<Class[]>;
  /** Gives its id. */
  makeClass(name: string): Promise<string>;
  changeClass(id: string, change: Partial<Pick<Class, "name" | "lesson">>): Promise<Class>;
  deleteClass(id: string): Promise<void>;

  /** The texts that the class can be given, and the models that have been shared with it. */
  offered(id: string): Promise<{ texts: Dataset[]; models: StoredFile[] }>;
  /** Gives the file's id. */
  share(id: string, kind: Kind, file: File): Promise<string>;

  seats(id: string, reveal: boolean): Promise<Seat[]>;
  renamePupil(id: string, pupil: string, nickname: string): Promise<unknown>;
  removePupil(id: string, pupil: string): Promise<void>;

  handIns(id: string): Promise<StoredFile[]>;
  mark(file: string, marking: Marking): Promise<unknown>;
  download(kind: Kind, file: Pick<StoredFile, "id" | "name">): Promise<File>;
  remove(kind: Kind, file: string): Promise<void>;
  /** The CSV. */
  results(id: string): Promise<BlobPart>;
}

/** What each page of the view is given. */
export interface Room {
  register: Register;
  group: Class;
  /** Reads the class again. */
  refresh(): Promise<void>;
}
