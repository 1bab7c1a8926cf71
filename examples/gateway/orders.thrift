enum State { OPEN = 1, SHIPPED = 2 }

struct Order {
  1: i64 id
  2: State state = State.OPEN
  /** How many of each product. */
  3: required map<string, i32> items
  4: set<string> tags
}

exception OrderNotFound {
  1: i64 id
} (http.status = "404")

service Orders {
  Order getOrder(1: i64 id) throws (1: OrderNotFound notFound) (idempotent)
  Order placeOrder(1: Order order)
}
