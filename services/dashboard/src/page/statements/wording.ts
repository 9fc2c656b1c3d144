import type { HostState } from '@usher/model';
import type { Change, ChangeType, ClusterCondition, FleetView } from '../../views.ts';
import { counted } from '../format.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

interface Wording {
  readonly tone: Tone;
  readonly label: string;
  /** It completes a sentence that starts with the cluster's name. */
  readonly is: string;
  /** What the condition means for requests. */
  readonly effect?: string;
}

export const CONDITIONS: Record<ClusterCondition, Wording> = {
  serving: { tone: 'good', label: 'Healthy', is: 'is healthy' },
  full: {
    tone: 'warn',
    label: 'Full',
    is: 'has no Ready servers',
    effect: 'No server is Ready, so it is asked last for a new match.',
  },
  resting: {
    tone: 'plain',
    label: 'Resting',
    is: 'is resting',
    effect: 'Its fleets are meant to have no Ready server at present.',
  },
  drained: {
    tone: 'info',
    label: 'Drained',
    is: 'is drained',
    effect: 'It opens no matches. Players can still join those that run.',
  },
  open: {
    tone: 'bad',
    label: 'Breaker open',
    is: 'has its breaker open',
    effect: 'Too many attempts failed, so it is skipped until a trial works.',
  },
  silent: {
    tone: 'bad',
    label: 'Silent',
    is: 'is silent',
    effect: 'Its heartbeats have stopped, so other clusters are asked first.',
  },
  absent: {
    tone: 'bad',
    label: 'No worker',
    is: 'has no worker',
    effect: 'No worker is connected, so other clusters are asked first.',
  },
  failing: {
    tone: 'bad',
    label: 'Failing',
    is: 'is failing',
    effect: 'The last attempt at each of its Agones endpoints failed.',
  },
};

export const OUTCOMES: Readonly<Record<string, { readonly tone: Tone; readonly meaning: string }>> = {
  served: { tone: 'good', meaning: 'It gave a server.' },
  full: { tone: 'warn', meaning: 'It had no server to give.' },
  'no match': { tone: 'warn', meaning: 'None of its servers matched the selectors.' },
  busy: { tone: 'warn', meaning: 'It could not have finished in time.' },
  unreachable: { tone: 'bad', meaning: 'It certainly took no server.' },
  unknown: { tone: 'bad', meaning: 'No answer came, so it may have taken a server.' },
};

export const HOST_TONES: Record<HostState, Tone> = {
  ready: 'good',
  cordoned: 'info',
  draining: 'info',
  silent: 'bad',
  'crash-looping': 'bad',
};

/** `is` completes a sentence that starts with the fleet's name. */
export function fleetWording({ condition, missing }: FleetView): Pick<Wording, 'tone' | 'label' | 'is'> {
  switch (condition) {
    case 'short':
      return { tone: 'warn', label: `Short by ${missing}`, is: `is short of ${counted(missing, 'server')}` };
    case 'out':
      return { tone: 'warn', label: 'None Ready', is: 'has no Ready servers' };
    case 'resting':
      return { tone: 'plain', label: 'Resting', is: 'is resting' };
    case 'serving':
      return { tone: 'good', label: 'Serving', is: 'is serving' };
  }
}

const CHANGES: Record<ChangeType, readonly [Tone, string]> = {
  healthy: ['good', 'is healthy again'],
  silent: ['bad', 'went silent'],
  absent: ['bad', 'lost its last worker'],
  failing: ['bad', 'began to fail'],
  drained: ['info', 'was drained'],
  undrained: ['info', 'was undrained'],
  open: ['bad', 'had its breaker opened'],
  closed: ['good', 'had its breaker closed'],
  short: ['warn', 'fell short of its size, with no room for more servers'],
  out: ['warn', 'ran out of Ready servers'],
  filled: ['good', 'is no longer short of servers'],
  ready: ['good', 'has Ready servers'],
  'host-silent': ['bad', 'went silent'],
  'host-crash-looping': ['bad', 'began to crash-loop'],
  'host-back': ['good', 'recovered'],
  'host-removed': ['plain', 'was removed'],
};

export function describeChange({ type, cluster, fleet, node }: Change): { tone: Tone; subject: string; did: string } {
  const [tone, did] = CHANGES[type];
  if (node) return { tone, subject: `Host ${node}`, did: `of ${fleet} in ${cluster} ${did}` };
  if (fleet) return { tone, subject: fleet, did: `in ${cluster} ${did}` };
  return { tone, subject: cluster, did: fleet === undefined ? did : `${did} outside fleets` };
}
