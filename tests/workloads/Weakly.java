import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Exits while each kind of reference holds 2 MiB, which a method of its own has allocated. */
public class Weakly {
    /** The constants of interfaces shift the numbers that JVMTI gives to fields. */
    interface Base {
        int ONE = 1;
    }

    interface Derived extends Base {
        int TWO = 2;
    }

    static class Entry extends WeakReference<Object> implements Derived, Base {
        final Object value = beside();

        Entry(Object key) {
            super(key);
        }
    }

    static final List<Object> references = new ArrayList<>();

    static Object weak() { return new byte[1 << 16]; }
    static Object phantom() { return new byte[1 << 16]; }
    static Object soft() { return new byte[1 << 16]; }
    static Object subclassed() { return new byte[1 << 16]; }
    static Object beside() { return new byte[1 << 16]; }

    public static void main(String[] arguments) {
        for (int i = 0; i < 32; i++) {
            references.add(new WeakReference<>(weak()));
            references.add(new PhantomReference<>(phantom(), new ReferenceQueue<>()));
            references.add(new SoftReference<>(soft()));
            references.add(new Entry(subclassed()) {});
        }
    }
}
