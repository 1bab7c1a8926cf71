// Each peer has its own copy of the sample, written in its own language, and compares with that.
include "common.thrift"

namespace java interop
namespace py interop_exchange

union Choice { 1: string word, 2: common.Point point }

struct Tree { 1: i32 label, 2: list<Tree> children }

struct Nothing {}

struct Sample {
  1: bool yes
  2: bool no
  3: list<bool> bools
  4: byte oldByte
  5: list<i8> i8s
  6: list<i16> i16s
  7: list<i32> i32s
  8: list<common.Stamp> i64s
  9: list<double> doubles
  10: double negativeZero
  11: double smallPowerOfTwo
  12: list<string> strings
  13: binary allBytes
  14: common.Colour colour
  15: common.Point point
  16: Choice choice
  17: Tree tree
  18: Nothing nothing
  19: set<string> words
  20: map<string, list<set<i16>>> nested
  21: map<i32, string> emptyMap
  22: map<common.Colour, double> enumKeys
  23: map<i64, string> i64Keys
  24: map<bool, string> boolKeys
  25: map<common.Point, string> structKeys
  26: map<string, i32> protoKey
  27: optional string absent
  28: optional i32 defaulted = 42
  /** Several TCP segments long. */
  29: list<i32> many
  32767: i32 farField
}

exception Refused { 1: string reason, 2: i64 code }

service Exchange extends common.Named {
  /** The names of the fields of `value` that differ from the server's own sample. */
  list<string> inspect(1: Sample value)
  Sample sample()
  /** Declared out of order, so that only the ids can tell the arguments apart. */
  i32 subtract(2: i32 left, 1: i32 right)
  /** Returns the limit that the server read. */
  i32 page(1: i32 limit = 20)
  /**
   * 0 returns, 1 throws Refused, 2 throws Missing, and 3 throws what is not declared.
   * In Java, 4 takes a note, and then passes on the failure of a call of its own to `added`.
   */
  void attempt(1: i32 outcome) throws (1: Refused refused, 2: common.Missing missing)
  oneway void note(1: string text)
  /** The text of the latest note. */
  string noted()
}

/** What clients hold. No server has its method. */
service Newer extends Exchange {
  void added(1: common.Point point)
}
