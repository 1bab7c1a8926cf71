export {
  openAddressBook,
  type AddressBook,
  type AddressBookOptions,
  type AddressListener,
} from './address-book.js';
export { connectRegistry, type Registry, type RegistryOptions } from './connect-registry.js';
export type { LayoutKind, LayoutOption } from './layouts/layout-option.js';
export type { AnnouncedInstance, Layout, LayoutFolder, LayoutInstance } from './layouts/layout.js';
export {
  StoreError,
  type CreateOptions,
  type Store,
  type StoreErrorCode,
  type StoreNode,
  type StoreState,
  type Watch,
} from './store/store.js';
