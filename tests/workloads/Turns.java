/** Two threads take turns at a monitor, so that one of them always waits. */
public final class Turns {
    static synchronized void hold() throws InterruptedException {
        Thread.sleep(20);
    }

    static void takeTurns() {
        try {
            while (true) {
                hold();
                Thread.sleep(1);
            }
        } catch (InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] args) {
        new Thread(Turns::takeTurns).start();
        System.out.println("ready");
        takeTurns();
    }
}
