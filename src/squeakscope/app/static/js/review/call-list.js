// One recording's calls in order of time, kept cheap to update even when there are tens of thousands.

export class CallList {
  #positions = new Map();

  constructor(calls = []) {
    this.calls = calls;
    calls.forEach((call, position) => this.#positions.set(call.call_id, position));
  }

  /** The calls with these ids, in order of time. */
  withIds(ids) {
    const positions = [...ids].map((id) => this.#positions.get(id)).filter((position) => position >= 0);
    return positions.sort((one, other) => one - other).map((position) => this.calls[position]);
  }

  /** The list after an edit: this one, changed in place, unless calls came, went or moved. */
  after(changed, removed) {
    const stays = (call) => this.calls[this.#positions.get(call.call_id)]?.start_s === call.start_s;
    if (changed.every(stays) && !removed.length) {
      for (const call of changed) this.calls[this.#positions.get(call.call_id)] = call;
      return this;
    }
    const gone = new Set([...removed, ...changed.map((call) => call.call_id)]);
    const calls = [...this.calls.filter((call) => !gone.has(call.call_id)), ...changed];
    return new CallList(
      calls.sort((one, other) => one.start_s - other.start_s || one.call_id - other.call_id),
    );
  }
}
