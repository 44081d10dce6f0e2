// A faster decoder for the observed objects, which are nearly all of a request. The SDK's builds every object twice,
// which costs more time and memory than composing. Managed fields, half of each object, are decoded only when read.
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { Ready, RunFunctionRequest, type Resource, type State } from "@crossplane-org/function-sdk-typescript";

type Struct = Record<string, unknown>;

const tagOf = (field: number, type = WireType.LengthDelimited): number => (field << 3) | type;

// From run_function.proto and struct.proto.
const REQUEST = { observed: tagOf(2) };
const STATE = { composite: tagOf(1), resources: tagOf(2) };
const ENTRY = { key: tagOf(1), value: tagOf(2) };
/** The first field of a Resource, a Struct or a ListValue. */
const CONTENT = tagOf(1);
const VALUE = {
  null: tagOf(1, WireType.Varint),
  number: tagOf(2, WireType.Bit64),
  string: tagOf(3),
  bool: tagOf(4, WireType.Varint),
  struct: tagOf(5),
  list: tagOf(6),
};

/** Steps into a message, and gives the position at which it ends. */
function enter(reader: BinaryReader): number {
  const end = reader.uint32() + reader.pos;
  if (end > reader.len) throw new RangeError("premature EOF");
  return end;
}

/**
 * Reads strings in place. The library's reader makes an array for each short one, nearly a third of a call's garbage.
 */
class Reader extends BinaryReader {
  private readonly source: Buffer;

  constructor(bytes: Uint8Array) {
    super(bytes);
    this.source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  override string(): string {
    const end = enter(this);
    const text = this.source.toString(undefined, this.pos, end);
    this.pos = end;
    return text;
  }
}

/** Steps past the next tag that is `wanted`, if there is one before `end`. */
function seek(reader: BinaryReader, end: number, wanted: number): boolean {
  while (reader.pos < end) {
    const tag = reader.uint32();
    if (tag === wanted) return true;
    reader.skip(tag & 7);
  }
  return false;
}

function readValue(reader: BinaryReader): unknown {
  let value: unknown;
  for (const end = enter(reader); reader.pos < end;) {
    const tag = reader.uint32();
    if (tag === VALUE.string) value = reader.string();
    else if (tag === VALUE.struct) value = readStruct(reader);
    else if (tag === VALUE.list) value = readList(reader);
    else if (tag === VALUE.number) value = reader.double();
    else if (tag === VALUE.bool) value = reader.bool();
    else reader.skip(tag & 7);
    if (tag === VALUE.null) value = null;
  }
  return value;
}

function readList(reader: BinaryReader): unknown[] {
  const list: unknown[] = [];
  for (const end = enter(reader); seek(reader, end, CONTENT);) list.push(readValue(reader));
  return list;
}

function defineLazily(struct: Struct, key: string, bytes: Uint8Array): void {
  let value: unknown;
  const get = (): unknown => (value ??= readValue(new Reader(bytes)));
  Object.defineProperty(struct, key, { get, enumerable: true, configurable: true });
}

function readStruct(reader: BinaryReader): Struct {
  const struct: Struct = {};
  for (const end = enter(reader); seek(reader, end, CONTENT);) {
    let key = "";
    let value: unknown;
    for (const entryEnd = enter(reader); reader.pos < entryEnd;) {
      const tag = reader.uint32();
      if (tag === ENTRY.key) key = reader.string();
      else if (tag !== ENTRY.value) reader.skip(tag & 7);
      else if (key === "managedFields") defineLazily(struct, key, reader.skip(WireType.LengthDelimited));
      else value = readValue(reader);
    }
    // Assigning to `__proto__` would give the object fields that no check sees.
    if (value !== undefined && key !== "__proto__") struct[key] = value;
  }
  return struct;
}

/** Reads only the object of a Resource, since composing uses nothing else of an observed one. */
function readResource(reader: BinaryReader): Resource {
  let resource: Struct | undefined;
  for (const end = enter(reader); seek(reader, end, CONTENT);) resource = readStruct(reader);
  return { resource, connectionDetails: {}, ready: Ready.READY_UNSPECIFIED };
}

function readEntry(reader: BinaryReader): [string, Resource][] {
  let key = "";
  let resource: Resource | undefined;
  for (const end = enter(reader); reader.pos < end;) {
    const tag = reader.uint32();
    if (tag === ENTRY.key) key = reader.string();
    else if (tag === ENTRY.value) resource = readResource(reader);
    else reader.skip(tag & 7);
  }
  return resource ? [[key, resource]] : [];
}

function readState(reader: BinaryReader): State {
  let composite: Resource | undefined;
  const entries: [string, Resource][] = [];
  for (const end = enter(reader); reader.pos < end;) {
    const tag = reader.uint32();
    if (tag === STATE.composite) composite = readResource(reader);
    else if (tag === STATE.resources) entries.push(...readEntry(reader));
    else reader.skip(tag & 7);
  }
  return { composite, resources: Object.fromEntries(entries) };
}

export function decodeRequest(bytes: Uint8Array): RunFunctionRequest {
  const reader = new Reader(bytes);
  const rest: Uint8Array[] = [];
  let observed: State | undefined;
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    if (tag === REQUEST.observed) {
      observed = readState(reader);
    } else {
      reader.skip(tag & 7);
      rest.push(bytes.subarray(start, reader.pos));
    }
  }
  return { ...RunFunctionRequest.decode(new Reader(Buffer.concat(rest))), observed };
}
