exception Refused { 1: string message, 2: i64 limit }
service Base { i32 add(1: i32 a, 2: i32 b = 4) throws (1: Refused refused) }
