struct Order {
  1: i64 id
  2: string customer
  3: string address
  4: map<string, string> labels
  5: list<i64> itemIds
  6: double total
}

service Orders {
  list<Order> listOrders(1: i32 count)
}
