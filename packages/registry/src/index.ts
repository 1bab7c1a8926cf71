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

export type { Consumer, Provider } from './catalogue/members.js';
export {
  openCatalogue,
  type AppEntry,
  type Catalogue,
  type CatalogueOptions,
  type ServiceEntry,
} from './catalogue/open-catalogue.js';

export type { AccessOptions } from './connect-registry.js';
export { ConflictError, InvalidDocumentError, type EditOptions } from './documents/document.js';
export type { Subscription } from './documents/follow-document.js';
export type { StoredConfiguration } from './governance/configuration.js';
export type { Editable, Versioned } from './governance/editable.js';
export { openGovernance, type Governance } from './governance/open-governance.js';
export type { Role, User, Users } from './governance/users.js';
export type {
  AppPolicy,
  AppPolicyChange,
  InstancePolicy,
  Quota,
  ReferencePolicy,
  ReferencePolicyChange,
  ServicePolicy,
  ServicePolicyChange,
  Split,
} from './policy/policy-kinds.js';

export { histogramQuantile, type Histogram } from './monitors/histogram.js';
export {
  registerMonitor,
  type MonitorOptions,
  type MonitorRegistration,
} from './monitors/register-monitor.js';
export {
  parseMonitorReport,
  type CallRecord,
  type MethodStats,
  type MonitorReport,
} from './monitors/report.js';

export { loadSettings, type Settings, type SettingsOptions } from './settings/load-settings.js';
export { openConfiguration, type Configuration } from './settings/open-configuration.js';
