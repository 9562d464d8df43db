import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;

/** A second real program: H2, which must be on the class path, runs a shop's SQL until it is killed. */
public final class SqlLoop {
    public static void main(String[] args) throws Exception {
        Class.forName("org.h2.Driver");
        Connection database = DriverManager.getConnection("jdbc:h2:mem:shop");
        Statement sql = database.createStatement();
        sql.execute("create table item(id int primary key, name varchar(40), price decimal(9, 2))");
        sql.execute("create table sale(id int auto_increment primary key, item int, amount int)");
        sql.execute("create index on sale(item)");
        sql.execute("insert into item select x, 'item ' || x, x * 0.25 from system_range(0, 499)");
        System.out.println("ready");
        for (int round = 0; ; round++) {
            sql.execute("insert into sale(item, amount) select mod(x * " + round + ", 500), x from system_range(1, 20)");
            sql.execute("update item set price = price + 0.01 where id = " + round % 500);
            sql.execute("delete from sale where id < " + (round - 50) * 20);
            try (ResultSet rows = sql.executeQuery("select name, sum(amount * price) total from item join sale"
                    + " on item.id = sale.item where name like '%" + round % 10 + "%' group by name order by total")) {
                while (rows.next()) {
                    rows.getString(2);
                }
            }
        }
    }
}
