include "base.thrift"

struct Item { 1: required i32 id, 2: string name }
struct Tree { 1: optional Tree child }
exception SoldOut { 1: Item item, 2: map<string, i32> left }

struct Values {
  1: bool yes
  2: bool no
  3: i8 tiny
  4: i16 small
  5: i32 medium
  6: list<i64> longs
  7: list<double> doubles
  8: string text
  9: binary bytes
  10: list<bool> flags
  11: set<string> tags
  40: map<i64, i64> byLong
  13: map<bool, bool> byFlag
  14: map<string, Item> byName
  15: map<double, i8> byDouble
  16: map<binary, i16> byBytes
  17: map<i32, list<map<string, bool>>> nested
  18: map<Item, i32> byItem
  19: map<list<i32>, i32> byList
  20: Tree tree
  21: bool last
}

service Shop extends base.Base {
  Values swap(1: Values values)
  Item buy(2: i32 id, 1: string who) throws (1: SoldOut soldOut, 2: base.Refused refused) (idempotent)
  list<Item> browse()
  void reset()
  oneway void note(1: string text)
}
