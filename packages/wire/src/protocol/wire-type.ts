import { invalid, type WireError } from '../io/wire-error.js';

/** Thrift's type codes, as the binary protocol writes them. The compact one translates. */
export const WireType = {
  stop: 0,
  bool: 2,
  i8: 3,
  double: 4,
  i16: 6,
  i32: 8,
  i64: 10,
  string: 11,
  struct: 12,
  map: 13,
  set: 14,
  list: 15,
  uuid: 16,
} as const;

const { stop, bool, i8, i16, i32, i64, double, string, list, set, map, struct, uuid } = WireType;

/** Stands for the two codes that the compact protocol leaves unused. */
const UNUSED = 255;

/** By compact code. A bool has two: 1 for true and 2 for false. */
// prettier-ignore
export const FROM_COMPACT = Uint8Array.of(
  stop, bool, bool, i8, i16, i32, i64, double, string, list, set, map, struct, uuid, UNUSED, UNUSED,
);

export const TO_COMPACT = Uint8Array.from({ length: uuid + 1 }, (_, type) =>
  FROM_COMPACT.indexOf(type),
);

export function wireTypeName(type: number): string {
  return Object.entries(WireType).find(([, code]) => code === type)?.[0] ?? `type ${type}`;
}

export function unknownWireType(type: number): WireError {
  return invalid(`a value has a type code${type === UNUSED ? '' : ` (${type})`} that Thrift lacks`);
}
