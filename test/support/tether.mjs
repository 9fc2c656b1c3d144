// Loaded into a game server with --import. The process lives only as long as its connection to the test.
import { connect } from 'node:net';

const die = () => process.kill(process.pid, 'SIGKILL');
const port = Number(new URL(import.meta.url).searchParams.get('port'));
connect(port, '127.0.0.1').on('error', die).on('close', die).resume().unref();
