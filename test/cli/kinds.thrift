enum Colour { RED = 1, GREEN = 2 }

struct Point { 1: required i32 x, 2: i32 y = 5 }

union Either { 1: string text, 2: i64 number }

/** One of each kind. */
struct Kinds {
  1: i64 big
  2: binary bytes
  3: Colour colour
  4: list<double> doubles
  5: set<string> names
  6: map<i64, bool> byNumber
  7: map<Colour, uuid> byColour
  8: map<Point, string> byPoint
  9: map<string, i8> byName
  10: Either either
}

exception Missing { 1: i64 id }

service Shapes {
  /** Gives back what it got. */
  Kinds echo(1: Kinds kinds) (idempotent)
  void find(1: i64 id) throws (1: Missing missing)
  oneway void note(1: string text)
}
