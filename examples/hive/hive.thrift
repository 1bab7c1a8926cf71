// As much of HiveServer2's interface as a query needs. Only the methods' names and the fields' ids
// and types travel, so the other names are our own. Fields that are left out here are skipped.

struct Status {
  /** 0 and 1 are success. */
  1: i32 code
  3: optional string sqlState
  5: optional string message
}

struct HandleId { 1: binary guid, 2: binary secret }
struct Session { 1: HandleId id }
struct Operation { 1: HandleId id, 2: i32 kind, 3: bool hasRows }

// Bit N of `nulls` is set where row N is NULL.
struct Bools { 1: list<bool> values, 2: binary nulls }
struct Bytes { 1: list<i8> values, 2: binary nulls }
struct Shorts { 1: list<i16> values, 2: binary nulls }
struct Ints { 1: list<i32> values, 2: binary nulls }
struct Longs { 1: list<i64> values, 2: binary nulls }
struct Doubles { 1: list<double> values, 2: binary nulls }
struct Texts { 1: list<string> values, 2: binary nulls }
struct Blobs { 1: list<binary> values, 2: binary nulls }

/** Dates, decimals and nested values come as text. */
union Column {
  1: Bools bools
  2: Bytes bytes
  3: Shorts shorts
  4: Ints ints
  5: Longs longs
  6: Doubles doubles
  7: Texts texts
  8: Blobs blobs
}

struct Page { 3: list<Column> columns }
struct Heading { 1: string name }
struct Schema { 1: list<Heading> headings }

struct OpenRequest {
  /** The protocol's version, from 0. Results come in columns from 5 on. */
  1: required i32 version = 7
  2: optional string username
}
struct SessionRequest { 1: Session session }
struct StatementRequest { 1: Session session, 2: string sql }
struct OperationRequest { 1: Operation operation }
struct FetchRequest {
  1: Operation operation
  /** 0 asks for the next rows. */
  2: required i32 direction = 0
  3: required i64 maxRows = 1000
}

struct Reply { 1: Status status }
struct OpenReply { 1: Status status, 3: optional Session session }
struct StatementReply { 1: Status status, 2: optional Operation operation }
struct SchemaReply { 1: Status status, 2: optional Schema schema }
struct FetchReply { 1: Status status, 3: optional Page page }

service TCLIService {
  OpenReply OpenSession(1: OpenRequest request)
  StatementReply ExecuteStatement(1: StatementRequest request)
  SchemaReply GetResultSetMetadata(1: OperationRequest request)
  FetchReply FetchResults(1: FetchRequest request)
  Reply CloseOperation(1: OperationRequest request)
  Reply CloseSession(1: SessionRequest request)
}
