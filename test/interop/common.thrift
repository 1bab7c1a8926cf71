namespace java interop
namespace py interop_common

typedef i64 Stamp

enum Colour { RED = 1, GREEN, BLUE = 1000 }

// Only an immutable struct can be a key in Python.
struct Point { 1: required i32 x, 2: required i32 y } (python.immutable = "")

exception Missing { 1: Point at }

service Named {
  /** Tells which of a port's services was reached. */
  string whoami()
}
