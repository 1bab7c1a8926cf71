import type { BaseType } from '#interface';
import { WireType } from '../protocol/wire-type.js';

/** For each base type: its code on the wire, and the suffix of its `read…` and `write…`. */
export const BASE_TYPES = {
  bool: { code: WireType.bool, suffix: 'Bool' },
  i8: { code: WireType.i8, suffix: 'I8' },
  i16: { code: WireType.i16, suffix: 'I16' },
  i32: { code: WireType.i32, suffix: 'I32' },
  i64: { code: WireType.i64, suffix: 'I64' },
  double: { code: WireType.double, suffix: 'Double' },
  string: { code: WireType.string, suffix: 'String' },
  binary: { code: WireType.string, suffix: 'Binary' },
  uuid: { code: WireType.uuid, suffix: 'Uuid' },
} as const satisfies Record<BaseType, { code: number; suffix: string }>;
