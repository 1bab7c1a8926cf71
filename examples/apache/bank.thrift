exception NoSuchAccount { 1: string account }

service Bank {
  i64 balance(1: string account) throws (1: NoSuchAccount missing)
  void deposit(1: string account, 2: i32 amount) throws (1: NoSuchAccount missing)
}
