// Written for Apache's library, and used as it is.
const { NoSuchAccount } = require('./gen-nodejs/bank_types.js');

const balances = new Map([['savings', 100]]);

module.exports = {
  async balance(account) {
    if (!balances.has(account)) throw new NoSuchAccount({ account });
    return balances.get(account);
  },

  deposit(account, amount, callback) {
    if (!balances.has(account)) return callback(new NoSuchAccount({ account }));
    balances.set(account, balances.get(account) + amount);
    callback(null);
  },
};
