// The services that the demo runs under the web console.

exception OutOfStock {
  1: string item
}

service SearchService {
  /** The items that have `text` in their name, and are in stock. */
  list<string> search(1: string text) (idempotent)
}

service OrderService {
  /** Returns the order's number. It is `0` if the payment must be tried again later. */
  i32 placeOrder(1: string item, 2: i32 count = 1) throws (1: OutOfStock outOfStock)
}

service StockService {
  i32 available(1: string item) (idempotent)
}

service PaymentService {
  void charge(1: i32 cents)
}
