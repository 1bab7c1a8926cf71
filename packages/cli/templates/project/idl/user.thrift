/** A registered user. */
struct UserDto {
  1: i32 id
  2: string username
}

/** There is no user with this id. */
exception UserNotFound {
  1: i32 id
}

service UserService {
  /** Finds a user by id. */
  UserDto getUser(1: i32 id) throws (1: UserNotFound notFound) (idempotent)
}
