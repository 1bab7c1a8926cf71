namespace java nullable

service Finder {
  /** Null unless `name` is "here". */
  string find(1: string name)
  string findOrNull(1: string name) (nullable)
}
